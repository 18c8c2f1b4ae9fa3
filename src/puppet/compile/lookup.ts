import * as z from 'zod/mini';

const text = z.nullable(z.string());
const location = { file: text, line: z.nullable(z.number()) };
const result = z.object({ value: z.unknown(), yaml: z.string() });

const level = z.object({
  /** `global`, `environment`, or `module NAME`. */
  layer: z.string(),
  name: z.string(),
  path: text,
  /** The path as hiera.yaml has it. */
  pattern: text,
  outcome: z.enum(['found', 'no-key', 'no-file']),
  value: z.unknown(),
  /** The value's text before it was interpolated. */
  written: text,
});
export type HieraLevel = z.infer<typeof level>;

/** One lookup in Hiera. If no code asks for the key, there is a single one with no `by`, from the node's scope. */
const use = z.object({
  by: text,
  /** Whether Puppet asked by itself, for a class's parameter. */
  automatic: z.boolean(),
  ...location,
  merge: z.string(),
  mergeFrom: z.nullable(z.enum(['flag', 'code', 'lookup_options'])),
  result: z.nullable(result),
  levels: z.array(level),
});
export type HieraLookup = z.infer<typeof use>;

/** What ruby/lookup.rb says of a key. Sensitive values in it are hidden already. */
export const lookupAnswer = z.object({
  uses: z.tuple([use], use),
  /** What a class in the catalog got for it. `passed` says that its declaration gave that, so Hiera was not asked. */
  parameter: z.nullable(z.object({ class: z.string(), passed: z.boolean(), ...location, result })),
  /** Why the compile ended early. */
  failure: text,
  /** If it was not found: the keys that there are, and the files of other machines that have this one. */
  keys: z.array(z.string()),
  elsewhere: z.array(z.string()),
});
export type LookupAnswer = z.infer<typeof lookupAnswer>;
