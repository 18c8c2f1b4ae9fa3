import type * as z from 'zod/mini';
import { readIfExists, writeAtomic } from './files.js';
import { orUndefined } from './passed-over.js';

/** `text` as a value of `schema`, or undefined if it is not one. */
export function parseJson<T>(text: string | undefined, schema: z.ZodMiniType<T>): T | undefined {
  if (text === undefined) return undefined;
  const result = schema.safeParse(orUndefined((): unknown => JSON.parse(text)));
  return result.success ? result.data : undefined;
}

/** Undefined for a file that is missing, unreadable or damaged. */
export function readJson<T>(path: string, schema: z.ZodMiniType<T>): T | undefined {
  return parseJson(
    orUndefined(() => readIfExists(path)),
    schema,
  );
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function writeJson(path: string, value: unknown, mode?: number): void {
  writeAtomic(path, jsonText(value), mode);
}
