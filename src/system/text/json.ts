import type * as z from 'zod/mini';
import { orUndefined } from '../best-effort.js';
import { asFailure, messageOf, reasonOf, usage } from '../failure.js';
import { readIfExists, tryRead, writeAtomic } from '../files/files.js';

/** Parses JSON that a user gave. If it is none, the refusal has `name`, the line where that is known, and `hint`. */
export function parseGivenJson(text: string, name: string, hint: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const message = messageOf(error).replace(/\s+/g, ' ');
    const position = / at position (\d+)/.exec(message)?.[1];
    const line = position ? `, line ${text.slice(0, Number(position)).split('\n').length}` : '';
    const problem = message.replace(/( in JSON)? at position \d.*| is not valid JSON$/, '');
    throw usage(`${name}${line}: this is not JSON: ${problem}.`, hint);
  }
}

/** `text` as a value of `schema`, or undefined if it is not one. */
export function parseJson<T>(text: string | undefined, schema: z.ZodMiniType<T>): T | undefined {
  if (text === undefined) return undefined;
  return schema.safeParse(orUndefined((): unknown => JSON.parse(text))).data;
}

/** Undefined for a file that is missing or damaged. It throws if the file is there, and cannot be read. */
export function readJson<T>(path: string, schema: z.ZodMiniType<T>): T | undefined {
  try {
    return parseJson(readIfExists(path), schema);
  } catch (error) {
    const hint = 'Check that file: its owner, its mode, and the disk that it is on.';
    throw asFailure(error, 'settings').with({ message: `Cannot read ${path}: ${reasonOf(error)}`, hint });
  }
}

/** Undefined for an unreadable file too. It is for a cache, or where the caller takes that for damage. */
export function tryReadJson<T>(path: string, schema: z.ZodMiniType<T>): T | undefined {
  return parseJson(tryRead(path), schema);
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function writeJson(path: string, value: unknown, mode?: number): void {
  writeAtomic(path, jsonText(value), mode);
}

export function isDeeperThan(levels: number, value: unknown): boolean {
  if (value === null || typeof value !== 'object') return false;
  return levels === 0 || Object.values(value).some((each) => isDeeperThan(levels - 1, each));
}
