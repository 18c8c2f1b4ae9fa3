// oclif's manifest, as the plain description that the man page and the completions are made from.

const HELP = { name: 'help', char: 'h', summary: 'Show help', type: 'boolean' };

const visible = (things) => Object.values(things ?? {}).filter(({ hidden }) => !hidden);

/** What can be offered for a value: its `choices`, or `paths` of the kind `file` or `dir`. */
function valuesOf(label, options) {
  const choices = options ?? (/^[a-z-]+(\|[a-z-]+)+$/.test(label) ? label.split('|') : undefined);
  const paths = label === 'DIR' ? 'dir' : /\b(FILE|PATH|DEST)\b/.test(label) ? 'file' : undefined;
  return { choices, paths };
}

function describeFlag({ name, char, summary, description, type, helpValue, helpGroup, options, multiple, allowNo }) {
  const label = type === 'option' ? (helpValue ?? options?.join('|') ?? 'VALUE') : undefined;
  return {
    name,
    char,
    summary: summary ?? description ?? '',
    group: helpGroup,
    label,
    needsValue: label !== undefined && !label.startsWith('['),
    repeats: Boolean(multiple),
    negatable: Boolean(allowNo),
    ...valuesOf(label ?? '', options),
  };
}

/** A command that words its own refusal gives oclif no `options`, and lists them as the description. */
function explainArg({ description = '', options }) {
  if (/^[a-z-]+(, [a-z-]+)+$/.test(description)) return { summary: '', choices: description.split(', ') };
  return { summary: description, choices: options };
}

function describeCommand({ id, summary, description, usage, examples = [], args, flags, strict }) {
  return {
    name: id.replaceAll(':', ' '),
    summary: summary ?? description?.split('\n')[0] ?? '',
    description: summary ? description : undefined,
    usage: [usage].flat()[0],
    examples: examples.map((example) => (typeof example === 'string' ? { command: example } : example)),
    args: visible(args).map((arg, index, all) => ({
      label: arg.name.toUpperCase(),
      ...explainArg(arg),
      required: Boolean(arg.required),
      repeats: Boolean(arg.multiple) || (strict === false && index === all.length - 1),
    })),
    flags: [...visible(flags), HELP].map(describeFlag),
  };
}

/** `menus` has the words that can follow `papply` (under the key '') and each topic, with their summaries. */
export function describeCli(manifest, { version, description, oclif }) {
  const commands = visible(manifest.commands).map(describeCommand);
  const menus = new Map();
  for (const { name, summary } of commands) {
    const words = name.split(' ');
    for (const [depth, word] of words.entries()) {
      const parent = words.slice(0, depth).join(' ');
      const topic = oclif.topics?.[words.slice(0, depth + 1).join(':')];
      const menu = menus.get(parent) ?? new Map();
      menus.set(parent, menu.set(word, depth === words.length - 1 ? summary : (topic?.description ?? '')));
    }
  }
  return { version, description, commands, menus };
}

/** Every way to write a flag. */
export function spellings({ name, char, negatable }) {
  return [...(char ? [`-${char}`] : []), `--${name}`, ...(negatable ? [`--no-${name}`] : [])];
}

export const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
