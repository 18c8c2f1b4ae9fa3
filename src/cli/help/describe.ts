import type { Command, Interfaces } from '@oclif/core';
import { groupBy } from '../../system/group-by.js';

/** Each command of a task, with the flags that its help leads with. */
type Task = Record<string, string[]>;

/** The commands by what people come to do, in the order of the help and the man page. */
export const TASKS: Readonly<Record<string, Task>> = {
  'Set up a machine': {
    init: ['repo', 'check-in'],
    bootstrap: ['repo', 'ssh-key', 'branch', 'schedule', 'interval'],
    doctor: ['branch', 'quiet'],
    config: ['check', 'json'],
    snippet: ['repo', 'ssh-key', 'from', 'program'],
  },
  'Apply code': {
    run: ['branch', 'noop', 'dir', 'tags', 'repo', 'wait', 'verbose'],
    daemon: ['interval', 'splay', 'poll'],
    fetch: ['branch', 'ref'],
    'fleet run': ['hosts', 'branch', 'noop', 'canary', 'max-parallel', 'max-failures'],
  },
  'Try a change': {
    plan: ['branch', 'dir', 'environment', 'tags'],
    diff: ['facts', 'from', 'allow-broken', 'markdown', 'detailed-exitcodes'],
    lookup: ['explain', 'branch', 'dir', 'facts'],
    why: ['branch', 'dir', 'facts'],
    facts: ['branch', 'dir'],
    'fleet plan': ['hosts', 'branch', 'dir', 'diff'],
    'fleet facts': ['out', 'hosts'],
  },
  'See what happened': {
    status: ['check', 'prometheus', 'json'],
    show: ['wait', 'json'],
    history: ['since', 'changed', 'resource', 'events', 'limit'],
    'fleet status': ['hosts', 'from', 'problems', 'check', 'html'],
    'fleet show': ['wait', 'user'],
    'fleet history': ['hosts', 'from', 'since', 'changed', 'resource', 'events'],
  },
  'Pause or roll back': {
    disable: ['for', 'until'],
    enable: [],
    pin: ['for', 'until', 'previous', 'current'],
    unpin: [],
    rollback: ['reason', 'ignore-disabled'],
    lift: [],
    'fleet disable': ['hosts', 'reason', 'for', 'until'],
    'fleet enable': ['hosts'],
    'fleet pin': ['hosts', 'for', 'until', 'previous', 'current'],
    'fleet unpin': ['hosts'],
    'fleet rollback': ['hosts', 'reason', 'ignore-disabled'],
    'fleet lift': ['hosts'],
  },
  'Work on many machines': {
    fleet: [],
    promote: ['from', 'hosts', 'soak', 'wait', 'dry-run'],
  },
  'Share secrets and exports': {
    nodes: [],
    'nodes init': ['group', 'admin', 'yes'],
    'nodes list': ['from', 'hosts'],
    'nodes accept': ['from', 'hosts', 'all', 'replace', 'fingerprint', 'yes'],
    'nodes remove': ['from', 'yes'],
    'nodes rename': ['yes'],
    'nodes group': ['remove', 'yes'],
    'nodes pool': ['group', 'key-file', 'replace', 'remove', 'yes'],
    'nodes admin': ['remove', 'yes'],
    'nodes update': ['from', 'hosts', 'dry-run', 'yes'],
    'nodes policy': ['remove', 'yes'],
    'nodes rekey': ['yes', 'trust'],
    'nodes key': ['json'],
    secret: [],
    'secret set': ['group', 'file', 'keep-newline'],
    'secret get': ['file', 'identity'],
    'secret edit': ['file', 'identity'],
    'secret list': ['file', 'identity', 'json'],
    'secret import': ['group', 'eyaml-key'],
  },
};

// oclif's manifest, as the plain description that --help, the man page and the completions are made from.

export interface FlagHelp {
  name: string;
  char?: string;
  summary: string;
  /** As in `-n, --limit`. */
  term: string;
  /** What stands for its value. A switch has none. */
  label?: string;
  group?: string;
  repeats: boolean;
  negatable: boolean;
}

export interface CommandHelp {
  name: string;
  summary: string;
  description?: string;
  usage: string[];
  examples: string[];
  args: { label: string; summary: string; repeats: boolean }[];
  /** The few that most people need, and then the rest in groups. */
  sections: { title: string; flags: FlagHelp[] }[];
}

/** The words that can follow `papply` or a topic, by task. */
type Menu = { title: string; entries: [word: string, summary: string][] }[];

export interface CliHelp {
  commands: CommandHelp[];
  /** The key of `papply` itself is ''. */
  menus: Map<string, { summary: string; tasks: Menu }>;
}

export const MOST_USED = 'Most used';

const visible = <T extends { hidden?: boolean }>(things: Record<string, T>): T[] =>
  Object.values(things).filter(({ hidden }) => !hidden);

const taskOf = (name: string): string => Object.entries(TASKS).find(([, commands]) => name in commands)?.[0] ?? '';

const ORDER = Object.values(TASKS).flatMap(Object.keys);
const byTask = (a: { name: string }, b: { name: string }): number => ORDER.indexOf(a.name) - ORDER.indexOf(b.name);

function describeFlag(flag: Command.Flag.Cached): FlagHelp {
  const { name, char, summary = '', helpGroup, helpLabel } = flag;
  const isOption = flag.type === 'option';
  return {
    name,
    char,
    summary,
    term: helpLabel ?? `${char ? `-${char}, ` : ''}--${name}`,
    label: isOption ? String(flag.helpValue ?? flag.options?.join('|') ?? 'VALUE') : undefined,
    group: helpGroup && helpGroup.charAt(0) + helpGroup.slice(1).toLowerCase(),
    repeats: isOption && Boolean(flag.multiple),
    negatable: !isOption && Boolean(flag.allowNo),
  };
}

/** A command's own flags have no group, and come before those that it shares with others. */
function sectionsOf(name: string, flags: readonly FlagHelp[]): CommandHelp['sections'] {
  const leading = (TASKS[taskOf(name)]?.[name] ?? []).flatMap((wanted) => flags.filter((it) => it.name === wanted));
  const rest = flags.filter((flag) => !leading.includes(flag));
  const shared = groupBy(
    rest.filter(({ group }) => group),
    ({ group = '' }) => group,
  );
  return [
    { title: MOST_USED, flags: leading },
    { title: 'More', flags: rest.filter(({ group }) => !group) },
    ...shared.map((members) => ({ title: members[0].group ?? '', flags: members })),
  ].filter((section) => section.flags.length > 0);
}

function describeCommand(command: Command.Cached): CommandHelp {
  const { id, summary = '', description, usage, examples = [], strict } = command;
  const name = id.replaceAll(':', ' ');
  const args = visible(command.args).map((arg) => {
    const label = arg.name.toUpperCase();
    const word = `${arg.required ? label : `[${label}]`}${strict === false ? '...' : ''}`;
    return { label, word, summary: arg.description ?? '', repeats: strict === false };
  });
  const forms = usage ?? [name, ...args.map(({ word }) => word), '[FLAGS]'].join(' ');
  return {
    name,
    summary,
    description,
    usage: [forms].flat().map((form) => `papply ${form}`),
    examples: examples.map(String),
    args,
    sections: sectionsOf(name, visible(command.flags).map(describeFlag)),
  };
}

export function describeCli(
  manifest: readonly Command.Cached[],
  { description = '', oclif }: Interfaces.PJSON,
): CliHelp {
  const commands = manifest.map(describeCommand).sort(byTask);
  const topics = Object.entries(oclif.topics ?? {}).map(([name, topic]) => ({
    name,
    summary: topic.description ?? '',
  }));
  const all = [...commands, ...topics].sort(byTask);
  const menuOf = (topic: string): Menu =>
    groupBy(
      all.filter(({ name }) => name.split(' ').slice(0, -1).join(' ') === topic),
      ({ name }) => taskOf(name),
    ).map((members) => ({
      title: taskOf(members[0].name),
      entries: members.map(({ name, summary }) => [name.slice(topic.length).trim(), summary]),
    }));
  const menus = [{ name: '', summary: description }, ...topics].map(
    ({ name, summary }) => [name, { summary, tasks: menuOf(name) }] as const,
  );
  return { commands, menus: new Map(menus) };
}
