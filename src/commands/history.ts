import { Flags } from '@oclif/core';
import { historyFlags } from '../cli/history-flags.js';
import { StateCommand, stateFlags } from '../cli/state-command.js';
import { storedHistory } from '../state/history/find.js';
import { briefHistory, newest, searchHistory } from '../state/history/query.js';
import { gapNotes, historyText } from '../ui/history.js';
import { plainIo } from '../ui/plain-io.js';
import { printJson } from '../ui/terminal.js';

const USUAL_LIMIT = 20;

export default class History extends StateCommand {
  static override summary = 'List past runs, newest first';
  static override examples = [
    'papply history',
    'papply history --since 7d --changed',
    'papply history --resource /etc/motd',
    'papply history --events',
    'papply history --all --limit 5 --json',
  ];
  static override flags = {
    ...stateFlags,
    ...historyFlags,
    all: Flags.boolean({ summary: 'Also list recent runs that were skipped, locked out or disabled' }),
    limit: Flags.integer({
      char: 'n',
      min: 1,
      summary: `How many to list (default: ${USUAL_LIMIT}, or all with --json or --since)`,
      helpValue: 'N',
    }),
    // For papply itself: the answer to `fleet history`.
    brief: Flags.boolean({ hidden: true }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(History);
    const { all, since, changed, resource, events } = flags;
    const { paths } = this.ownState(flags).settings;
    if (flags.brief) return printJson(briefHistory(storedHistory(paths, { all }), flags));

    const limit = flags.limit ?? (this.json || since ? undefined : USUAL_LIMIT);
    const filtered = Boolean(since || changed || resource);
    const kept = storedHistory(paths, { all, limit: filtered ? undefined : limit });
    const found = searchHistory(kept, flags);
    const shown = newest(found, limit);
    this.report(events ? { ...shown, gaps: found.gaps } : shown.runs, () => historyText(shown, flags, kept.runs));
    const hidden = filtered && !flags.limit ? found.runs.length - shown.runs.length : 0;
    for (const note of gapNotes(found.gaps, hidden)) plainIo.emit('notice', note);
  }
}
