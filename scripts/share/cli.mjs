// The description that --help is made from, and what the completions need beyond it.
import { importSource } from '../import-source.mjs';

export const { describeCli, MOST_USED } = await importSource("export * from './src/cli/help/describe.ts';");

const HELP = [
  { name: 'help', char: 'h', summary: 'Show the most used flags' },
  { name: 'help-all', summary: 'Show every flag' },
];

/** Each flag with what can be offered for its value: its `choices`, or `paths` of the kind `file` or `dir`. */
export function flagsOf({ sections }) {
  return [...sections.flatMap(({ flags }) => flags), ...HELP].map((flag) => {
    const { label = '' } = flag;
    return {
      ...flag,
      needsValue: label !== '' && !label.startsWith('['),
      choices: /^[a-z-]+(\|[a-z-]+)+$/.test(label) ? label.split('|') : undefined,
      paths: label === 'DIR' ? 'dir' : /\b(FILE|PATH|DEST)\b/.test(label) ? 'file' : undefined,
    };
  });
}

/** An argument that has choices lists them as its description. */
export const choicesOf = (arg) => (/^[a-z-]+(, [a-z-]+)+$/.test(arg?.summary) ? arg.summary.split(', ') : undefined);

export const entriesOf = ({ tasks }) => tasks.flatMap(({ entries }) => entries);

/** Every way to write a flag. */
export function spellings({ name, char, negatable }) {
  return [...(char ? [`-${char}`] : []), `--${name}`, ...(negatable ? [`--no-${name}`] : [])];
}

export const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
