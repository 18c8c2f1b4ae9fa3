// The man page.
import { EXIT_CODES, EXIT_CODES_BY_COMMAND } from '../reference/exit-codes.mjs';
import { MOST_USED } from './cli.mjs';

const plain = (markdown) => String(markdown).replaceAll('`', '');

const FILES = [
  ['/etc/papply/config.yaml', 'The settings.'],
  ['/var/lib/papply', 'The git cache, the releases, the pin and the history.'],
  ['/run/papply', 'The lock, and the keys while a run fetches.'],
];

const SETTINGS = `A setting has one name in three places: the flag --ssh-key, the variable PAPPLY_SSH_KEY, and ssh-key: in \
the config file. Flag beats variable beats file beats default. To turn a setting off, write it as in --no-splay. \
Durations read 90, 90s, 10m, 2h, 1h30m, 1d or 2w.`;

/** Left alone, roff turns - ' and ` into typographic forms, which a shell would not take when pasted. */
const SPECIAL = { '\\': '\\e', '-': '\\-', "'": '\\(aq', '`': '\\(ga', '"': '\\(dq', '~': '\\(ti', '^': '\\(ha' };

const text = (raw) =>
  raw
    .replace(/[\\'`"~^-]/g, (char) => SPECIAL[char])
    .replace(/[^\0-\x7f]/gu, (char) => `\\[u${char.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}]`)
    .replace(/^\./gm, '\\&.');
const bold = (raw) => `\\fB${text(raw)}\\fR`;
const paragraph = (raw) => `.PP\n${text(raw).replace(/\n{2,}/g, '\n.PP\n')}`;
const item = (term, about) => `.TP\n${term}\n${text(about)}`;

function flagItem({ term, label, summary }) {
  return item(label ? `${bold(term)} \\fI${text(label)}\\fR` : bold(term), summary);
}

/** The most used flags are explained in place, even if they are shared. */
function commandSection({ name, summary, description, usage, args, sections, examples }, shared) {
  const flags = sections.flatMap(({ title, flags }) =>
    flags.map((flag) => ({ ...flag, isBorrowed: title !== MOST_USED && shared.has(flagItem(flag)) })),
  );
  const borrowed = flags.filter(({ isBorrowed }) => isBorrowed).map((flag) => `--${flag.name}`);
  return [
    `.SS "${text(`papply ${name}`)}"`,
    usage.map(bold).join('\n.br\n'),
    paragraph(`${summary}.${description ? ` ${description}` : ''}`),
    ...args.map((arg) => item(`\\fI${text(arg.label)}\\fR`, arg.summary)),
    ...flags.filter(({ isBorrowed }) => !isBorrowed).map(flagItem),
    ...(borrowed.length > 0 ? [paragraph(`Shared flags: ${borrowed.join(', ')}.`)] : []),
    ...examples.map((example) => `.IP\n${bold(example)}`),
  ];
}

/** The grouped flags that several commands have, by their text. Each is explained once. */
function sharedFlags(commands) {
  const grouped = commands
    .flatMap(({ sections }) => sections.flatMap(({ flags }) => flags))
    .filter(({ group }) => group);
  const items = grouped.map(flagItem);
  return new Map(grouped.flatMap((flag, at) => (items.indexOf(items[at]) < at ? [[items[at], flag]] : [])));
}

export function manPage({ version, commands, menus }) {
  const { summary: description, tasks } = menus.get('');
  const shared = sharedFlags(commands);
  const groups = [...new Set([...shared.values()].map(({ group }) => group))];
  const lines = [
    `.TH PAPPLY 1 "" "papply ${version}" "User Commands"`,
    '.nh\n.ad l',
    `.SH NAME\npapply \\- ${text(description)}`,
    `.SH SYNOPSIS\n${bold('papply')} \\fICOMMAND\\fR [\\fIFLAGS\\fR] [${bold('--')} \\fIPUPPET\\-ARGUMENTS\\fR]`,
    '.SH DESCRIPTION',
    text('papply fetches a branch of the control repository and runs puppet apply on it, as an agent would.'),
    paragraph(SETTINGS),
    paragraph('After a command, --help shows its most used flags, and --help-all shows every flag.'),
    ...tasks.map(({ title, entries }) => item(text(title), entries.map(([word]) => word).join(', '))),
    '.SH COMMANDS',
    ...commands.flatMap((command) => commandSection(command, shared)),
    '.SH "SHARED FLAGS"',
    ...groups.flatMap((group) => [
      `.SS "${text(group)}"`,
      ...[...shared].filter(([, flag]) => flag.group === group).map(([entry]) => entry),
    ]),
    '.SH "EXIT STATUS"',
    ...[...EXIT_CODES, ...EXIT_CODES_BY_COMMAND].map(([what, meaning]) =>
      item(bold(plain(what)), `${plain(meaning)}.`),
    ),
    '.SH FILES',
    ...FILES.map(([path, about]) => item(bold(path), about)),
    `.SH "SEE ALSO"\n${bold('puppet-apply')}(8), ${bold('git')}(1), ${bold('ssh_config')}(5)`,
  ];
  return `${lines.join('\n')}\n`;
}
