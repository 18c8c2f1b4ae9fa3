import { parseDocument } from 'yaml';
import * as z from 'zod/mini';
import { Failure, messageOf } from '../system/failure.js';
import { orUndefined } from '../system/passed-over.js';
import { clip } from '../system/text.js';

/** What the classifier said about this machine. */
export interface EncAnswer {
  /** For Puppet, whose own parser must be the one to read the values. */
  text: string;
  environment?: string;
  hasClasses: boolean;
}

const mapping = z.record(z.string(), z.unknown());
const shape = z.object({
  classes: z.nullish(z.union([z.literal(''), z.array(z.string()), mapping])),
  parameters: z.nullish(z.union([z.literal(''), mapping])),
  environment: z.nullish(z.string()),
});
const SHAPES: Record<string, string> = {
  classes: 'a list or a mapping',
  parameters: 'a mapping',
  environment: 'a name',
};

const isNull = (value: unknown): boolean => typeof value === 'string' && /^(|~|null)$/.test(value);

export function parseAnswer(said: string, source: string): EncAnswer {
  const refuse = (problem: string): Failure =>
    new Failure(
      'classify',
      `The classifier ${source} ${problem}${said.trim() && ` It said:\n${clip(said.trim(), 1000)}`}`,
      {
        hint: 'It must print a YAML or JSON mapping with any of "classes", "parameters" and "environment".',
        noFallback: true,
      },
    );
  if (said.trim() === '') throw refuse('gave an empty answer.');

  // Not all JSON is YAML: indenting with tabs is not.
  const text = orUndefined(() => JSON.stringify(JSON.parse(said), null, 1)) ?? said;
  let value: unknown;
  try {
    // As text, so that `environment: 1.10` stays 1.10.
    const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, merge: true, logLevel: 'silent' });
    if (document.errors[0]) throw document.errors[0];
    value = document.toJS({ maxAliasCount: 10_000 });
  } catch (error) {
    throw refuse(`gave an answer that is neither YAML nor JSON: ${messageOf(error).split('\n')[0]}`);
  }
  const top = mapping.safeParse(value).data;
  if (!top) throw refuse('gave an answer that is not a mapping.');

  // Ruby scripts often print their keys as symbols.
  const entries = Object.entries(top).map(([key, each]) => [key.replace(/^:/, ''), isNull(each) ? null : each]);
  const parsed = shape.safeParse(Object.fromEntries(entries));
  if (!parsed.success) {
    const key = String(parsed.error.issues[0]?.path[0]);
    throw refuse(`gave "${key}" as something other than ${SHAPES[key]}.`);
  }
  const { classes, environment } = parsed.data;
  return {
    text: said,
    environment: environment?.trim() || undefined,
    hasClasses: Object.keys(classes || {}).length > 0,
  };
}
