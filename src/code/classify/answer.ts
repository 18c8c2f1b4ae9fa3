import * as z from 'zod/mini';
import { orUndefined } from '../../system/best-effort.js';
import { Failure, messageOf } from '../../system/failure.js';
import { decodeText, isCleanUtf8 } from '../../system/text/decode.js';
import { clip } from '../../system/text/text.js';
import { badCharacterInYaml, parseYaml, yamlReader } from '../../system/text/yaml.js';

/** What the classifier said about this machine. */
export interface EncAnswer {
  /** For Puppet, whose own parser must be the one to read the values. */
  text: string;
  environment?: string;
  hasClasses: boolean;
  /** Where a classifier inside the repository ran from. */
  home?: { branch: string; commit: string };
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

/** Both read every scalar as text, so that in YAML `environment: 1.10` stays 1.10. */
function fromJson(text: string): unknown {
  return JSON.parse(text, (_, value: unknown) => (value && typeof value === 'object' ? value : String(value)));
}

function fromYaml(text: string): unknown {
  const { contents, error } = parseYaml(text);
  if (error) throw new Error(`line ${error.line}: ${error.message}.`);
  return yamlReader({ merge: true })(contents);
}

/** Ends a message about a classifier with the start of its answer, if it gave one. */
export const quoteAnswer = (text: string): string => text.trim() && ` It said:\n${clip(text.trim(), 1000)}`;

export function parseAnswer(bytes: Uint8Array, source: string): EncAnswer {
  const name = `The answer of the classifier ${source}`;
  const text = decodeText(bytes);
  const notText = !isCleanUtf8(bytes) && badCharacterInYaml(text, { name, stage: 'classify' });
  if (notText) throw notText;
  const hint = 'It must print a YAML or JSON mapping with any of "classes", "parameters" and "environment".';
  const refuse = (problem: string): Failure =>
    new Failure('classify', `The classifier ${source} ${problem}${quoteAnswer(text)}`, { hint, noFallback: true });
  if (text.trim() === '') throw refuse('gave an empty answer.');

  let value: unknown;
  try {
    // Not all JSON is YAML: indenting with tabs is not.
    value = orUndefined(() => fromJson(text)) ?? fromYaml(text);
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
    text,
    environment: environment?.trim() || undefined,
    hasClasses: Object.keys(classes || {}).length > 0,
  };
}
