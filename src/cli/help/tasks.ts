interface Task {
  title: string;
  /** Each command, with the flags that its help leads with. */
  commands: Record<string, string[]>;
}

/** The commands by what people come to do, in the order of the help and the man page. */
export const TASKS: readonly Task[] = [
  {
    title: 'Set up a machine',
    commands: {
      bootstrap: ['repo', 'ssh-key', 'branch', 'schedule', 'interval'],
      doctor: ['branch', 'quiet'],
      config: ['check', 'json'],
      snippet: ['repo', 'ssh-key', 'from', 'program', 'interval'],
    },
  },
  {
    title: 'Apply code',
    commands: {
      run: ['branch', 'noop', 'dir', 'tags', 'repo', 'wait', 'verbose'],
      daemon: ['interval', 'splay', 'poll'],
      fetch: ['branch', 'ref'],
      'fleet run': ['hosts', 'branch', 'noop', 'canary', 'max-parallel', 'max-failures'],
    },
  },
  {
    title: 'Try a change',
    commands: {
      plan: ['branch', 'dir', 'environment', 'tags'],
      diff: ['facts', 'markdown', 'detailed-exitcodes'],
      lookup: ['explain', 'branch', 'dir', 'facts'],
      why: ['branch', 'dir', 'facts'],
      facts: ['branch', 'dir'],
      'fleet plan': ['hosts', 'branch', 'dir', 'diff'],
      'fleet facts': ['out', 'hosts'],
    },
  },
  {
    title: 'See what happened',
    commands: {
      status: ['check', 'prometheus', 'json'],
      show: ['wait', 'json'],
      history: ['since', 'changed', 'resource', 'events', 'limit'],
      'fleet status': ['hosts', 'from', 'problems', 'check', 'html'],
      'fleet show': ['wait', 'user'],
      'fleet history': ['hosts', 'from', 'since', 'changed', 'resource', 'events'],
    },
  },
  {
    title: 'Hold, or go back',
    commands: {
      disable: ['for', 'until'],
      enable: [],
      pin: ['for', 'until', 'previous', 'current'],
      unpin: [],
      rollback: ['reason', 'ignore-disabled'],
      'fleet disable': ['hosts', 'reason', 'for', 'until'],
      'fleet enable': ['hosts'],
      'fleet pin': ['hosts', 'for', 'until', 'previous', 'current'],
      'fleet unpin': ['hosts'],
      'fleet rollback': ['hosts', 'reason', 'ignore-disabled'],
    },
  },
  {
    title: 'Work on many machines',
    commands: {
      fleet: [],
      promote: ['from', 'hosts', 'soak', 'wait', 'dry-run'],
    },
  },
];
