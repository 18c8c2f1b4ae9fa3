// The man page.

const EXIT_STATUS = [
  ['0', 'Applied, with or without changes; or skipped by --if-changed.'],
  ['1', 'The wanted commit was not applied, or not to its end. With doctor, a check failed.'],
  [
    '2, 6',
    'Only with --detailed-exitcodes or --test: changes; changes and failures. With plan, 2: changes are pending.',
  ],
  ['4', 'Some resources failed.'],
  ['64', 'Wrong usage or settings.'],
  ['75', 'Another run is in progress, or runs are disabled.'],
  ['77', 'Not root, and no --rootless.'],
  ['128+n', 'Stopped by signal n.'],
];

const FILES = [
  ['/etc/papply/config.yaml', 'The settings.'],
  ['/var/lib/papply', 'The git cache, the releases, the pin and the history.'],
  ['/run/papply', 'The lock, and the keys while a run fetches.'],
];

const SETTINGS = `A setting has one name in three places: the flag --ssh-key, the variable PAPPLY_SSH_KEY, and ssh-key: in \
the config file. Flag beats variable beats file beats default. Durations read 90, 90s, 10m, 2h, 1h30m or 1d.`;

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

function flagItem({ name, char, negatable, label, summary }) {
  const term = bold(`${char ? `-${char}, ` : ''}--${negatable ? '[no-]' : ''}${name}`);
  return item(label ? `${term} \\fI${text(label)}\\fR` : term, summary);
}

function synopsis({ name, usage, args }) {
  if (usage) return `papply ${usage}`;
  const words = args.map(({ label, required, repeats }) => `${required ? label : `[${label}]`}${repeats ? '...' : ''}`);
  return ['papply', name, ...words].join(' ');
}

function commandSection(command, shared) {
  const { summary, description, args, flags, examples } = command;
  const isShared = (flag) => shared.has(flagItem(flag));
  const borrowed = flags.filter(isShared).map(({ name }) => `--${name}`);
  return [
    `.SS "${text(synopsis(command))}"`,
    text(`${summary}.`),
    ...(description ? [paragraph(description)] : []),
    ...args.map((arg) =>
      item(`\\fI${text(arg.label)}\\fR`, [arg.summary, arg.choices?.join(', ')].filter(Boolean).join(': ')),
    ),
    ...flags.filter((flag) => !isShared(flag) && flag.name !== 'help').map(flagItem),
    ...(borrowed.length > 0 ? [paragraph(`Shared flags: ${borrowed.join(', ')}.`)] : []),
    ...examples.flatMap((example) => [
      ...(example.description ? [paragraph(example.description)] : []),
      `.IP\n${bold(example.command)}`,
    ]),
  ];
}

/** The grouped flags that several commands have, by their text. Each is explained once. */
function sharedFlags(commands) {
  const grouped = commands.flatMap(({ flags }) => flags.filter(({ group }) => group));
  const items = grouped.map(flagItem);
  return new Map(grouped.flatMap((flag, at) => (items.indexOf(items[at]) < at ? [[items[at], flag]] : [])));
}

export function manPage({ version, description, commands }) {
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
    '.SH COMMANDS',
    ...commands.flatMap((command) => commandSection(command, shared)),
    '.SH "SHARED FLAGS"',
    ...groups.flatMap((group) => [
      `.SS "${text(group[0] + group.slice(1).toLowerCase())}"`,
      ...[...shared].filter(([, flag]) => flag.group === group).map(([entry]) => entry),
    ]),
    '.SH "EXIT STATUS"',
    ...EXIT_STATUS.map(([code, meaning]) => item(bold(code), meaning)),
    paragraph("status --check uses Nagios's 0 to 3 instead."),
    '.SH FILES',
    ...FILES.map(([path, about]) => item(bold(path), about)),
    `.SH "SEE ALSO"\n${bold('puppet-apply')}(8), ${bold('git')}(1), ${bold('ssh_config')}(5)`,
  ];
  return `${lines.join('\n')}\n`;
}
