// The text of docs/reference/commands.md, from the settings schema, the commands' own definitions and the code's constants.
import { importSource } from './import-source.mjs';
import { EXIT_CODES, EXIT_CODES_BY_COMMAND } from './reference/exit-codes.mjs';
import { limitsSections } from './reference/limits.mjs';
import { table } from './reference/table.mjs';

/** A flag that this many commands have is explained once. */
const SHARED_BY = 6;

function settingsSection({ KEYS, SCHEMA, formatValue, nameOf }) {
  const row = (key) => {
    const { kind, about, default: preset } = SCHEMA[key];
    const shown = preset ? formatValue(key, preset) : undefined;
    return [
      `\`${nameOf(key)}\``,
      kind.label ? `\`${kind.label}\`` : 'switch',
      shown && typeof shown !== 'object' ? `\`${shown}\`` : '',
      about,
    ];
  };
  const groups = [...new Set(KEYS.map((key) => SCHEMA[key].group))];
  return groups.map((group) => {
    const rows = KEYS.filter((key) => SCHEMA[key].group === group).map(row);
    return `### ${group[0].toUpperCase()}${group.slice(1)}\n\n${table(['setting', 'value', 'default', 'meaning'], rows)}`;
  });
}

/** The name and the table row of each flag that is not a setting. */
function flagsOf({ flags }, { keyNamed }) {
  return Object.values(flags)
    .filter(({ name, hidden, helpGroup }) => !hidden && !(helpGroup && (keyNamed(name) || name === 'config')))
    .map(({ name, type, helpValue, options, summary, description }) => {
      const value = type === 'option' ? ` ${helpValue ?? options?.join('|') ?? 'VALUE'}` : '';
      return { name, row: [`\`--${name}${value}\``, summary ?? description ?? ''] };
    });
}

/** The rows of the shared flags, each under its own text. */
function sharedRows(commands, source) {
  const rows = commands.flatMap((command) => flagsOf(command, source).map(({ row }) => row));
  const isShared = (row) => rows.filter((each) => String(each) === String(row)).length >= SHARED_BY;
  return new Map(rows.filter(isShared).map((row) => [String(row), row]));
}

function commandSection(command, shared, source) {
  const { id, summary, description, args, examples = [] } = command;
  const flags = flagsOf(command, source);
  const rows = [
    ...Object.values(args).map((arg) => [`\`${arg.name.toUpperCase()}\``, arg.description ?? '']),
    ...flags.map(({ row }) => row).filter((row) => !shared.has(String(row))),
  ];
  const others = flags.filter(({ row }) => shared.has(String(row))).map(({ name }) => `\`--${name}\``);
  const sentences = [
    `${summary}.`,
    description,
    others.length > 0 && `[Shared flags](#shared-flags): ${others.join(', ')}.`,
  ];
  return [
    `### papply ${id.replaceAll(':', ' ')}`,
    sentences.filter(Boolean).join(' '),
    `\`\`\`sh\n${examples.map((example) => example.command ?? example).join('\n')}\n\`\`\``,
    ...(rows.length > 0 ? [table(['argument or flag', 'meaning'], rows)] : []),
  ].join('\n\n');
}

export async function referenceText(commands) {
  const source = await importSource("export * from './src/settings/schema.ts';");
  const shared = sharedRows(commands, source);
  const parts = [
    '# Reference',
    '<!-- Written by "npm run manifest". Change src/ or scripts/reference/ instead. -->',
    '[Exit codes](#exit-codes), [limits](#limits), [settings](#settings) and [commands](#commands), all taken from the code.',
    '## Exit codes',
    table(['code', 'meaning'], EXIT_CODES),
    'Some commands say more with them:',
    table(['command', 'exit code'], EXIT_CODES_BY_COMMAND),
    '## Limits',
    'These are fixed. Those that you can change, such as `timeout`, are [settings](#settings).',
    ...(await limitsSections()),
    '## Settings',
    'Each is a flag (`--ssh-key`), a variable (`PAPPLY_SSH_KEY`) and a key of the config file (`ssh-key:`). [Configuration](../configuration.md) has the rules.',
    ...settingsSection(source),
    '## Commands',
    'Besides these flags, each command takes the settings that matter to it. `papply COMMAND --help-all` lists them.',
    '### Shared flags',
    table(['flag', 'meaning'], [...shared.values()]),
    ...commands.map((command) => commandSection(command, shared, source)),
  ];
  return `${parts.join('\n\n')}\n`;
}
