// The text of docs/reference.md, from the settings schema and the commands' own definitions.
import { build } from 'esbuild';

async function loadSchema() {
  const { outputFiles } = await build({
    entryPoints: ['src/settings/schema.ts'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

const table = (titles, rows) =>
  [titles, titles.map(() => '---'), ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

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

function commandSection({ id, summary, description, args, flags, examples = [] }, { keyNamed }) {
  const own = Object.values(flags).filter(
    ({ name, hidden, helpGroup }) => !hidden && !(helpGroup && (keyNamed(name) || name === 'config')),
  );
  const rows = [
    ...Object.values(args).map((arg) => [`\`${arg.name.toUpperCase()}\``, arg.description ?? '']),
    ...own.map((flag) => [
      `\`--${flag.name}${flag.type === 'option' ? ` ${flag.helpValue ?? 'VALUE'}` : ''}\``,
      flag.summary ?? flag.description ?? '',
    ]),
  ];
  return [
    `### papply ${id.replaceAll(':', ' ')}`,
    `${summary}.${description ? ` ${description}` : ''}`,
    `\`\`\`sh\n${examples.map((example) => example.command ?? example).join('\n')}\n\`\`\``,
    ...(rows.length > 0 ? [table(['argument or flag', 'meaning'], rows)] : []),
  ].join('\n\n');
}

export async function referenceText(commands) {
  const schema = await loadSchema();
  const parts = [
    '# Reference',
    '<!-- Written by "npm run manifest". Change src/settings/schema.ts or src/commands/ instead. -->',
    '## Settings',
    'Each is a flag (`--ssh-key`), a variable (`PAPPLY_SSH_KEY`) and a key of the config file (`ssh-key:`). [Configuration](configuration.md) has the rules.',
    ...settingsSection(schema),
    '## Commands',
    'Besides these flags, each command takes the settings that matter to it. `papply COMMAND --help` lists them.',
    ...commands.map((command) => commandSection(command, schema)),
  ];
  return `${parts.join('\n\n')}\n`;
}
