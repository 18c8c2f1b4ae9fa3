// The exit codes for the reference and the man page, by the names that the code gives them.
import { importSource } from '../import-source.mjs';

const { EXIT, CHECK_STATES } = await importSource(`
  export { CHECK_STATES } from './src/rules/machine-state.ts';
  export { EXIT } from './src/system/failure.ts';`);

const MEANINGS = {
  ok: 'Success. For a run: applied, with or without changes; skipped by `--if-changed`; or a commit is held back',
  failed:
    'Failure. For a run: the requested commit was not fully applied, even if the fallback was; or a health check failed',
  changes: 'Only with `--detailed-exitcodes` or `--test`: there are changes. For `plan`, refreshes count too',
  resourcesFailed: 'Some resources failed',
  usage: 'Wrong usage or settings',
  notNow: 'Not now: another run is in progress, or runs are disabled',
  notRoot: 'Not root, and no `--rootless`',
};

const { ok, failed, changes, resourcesFailed, notNow } = EXIT;

export const EXIT_CODES_BY_COMMAND = [
  ['`bootstrap`', 'That of its last run, or of the step that failed'],
  ['`rollback`', `That of its run. ${notNow} if it rejected the commit, but is disabled and so stays on it`],
  [
    '`diff`',
    `${failed} if a node is broken or could not be compared, or nothing was compared. \`--allow-broken\` accepts nodes that were broken already. With \`--detailed-exitcodes\`, ${changes} if it passes, and a catalog or a plugin differs`,
  ],
  [
    '`nodes update`',
    `${failed} if a machine has a problem, even if the rest was pushed, or if it had to ask and could not`,
  ],
  ['`lookup`, `why`', `${failed} if there is no such key or resource`],
  ['`doctor`', `${failed} if a check fails, and ${ok} if there are only warnings`],
  ['`status`', `${ok}, however the last run went`],
  ['`status --check`, `fleet status --check`', CHECK_STATES.map((state, code) => `${code} ${state}`).join(', ')],
  ['`fleet` commands', `${ok} if every host succeeded, and otherwise ${failed}`],
  [
    '`fleet status`',
    `${failed} if there is no host, or one did not answer, or its last regular run failed. With \`--from\` or \`--stale\`, also if one is stale`,
  ],
  ['`fleet status --prometheus`, or only `--html` or `--notify`', `${ok}, however the machines are`],
  ['any command with `--notify`', `${failed} in place of ${ok} or ${notNow}, if the post failed`],
  ['`fleet` with `--where`, `--class` or `--follows`', `${failed} if no machine matches`],
  ['`fleet history`, `fleet show`', `${ok} if every host answered, whatever it said`],
  [
    '`promote`',
    `${failed} if a step is blocked, even if another was promoted. ${notNow} if it is waiting or stuck, and promoted nothing`,
  ],
  ['`promote --wait`', `${ok} when the commit arrives, ${failed} if it is blocked, and ${notNow} when the time is up`],
];

const names = Object.keys(EXIT);
if (String(names.toSorted()) !== String(Object.keys(MEANINGS).sort()))
  throw new Error(`scripts/reference/exit-codes.mjs must explain exactly these: ${names.join(', ')}.`);

export const EXIT_CODES = [
  ...[
    ...names.map((name) => [EXIT[name], MEANINGS[name]]),
    [
      changes + resourcesFailed,
      'Only with `--detailed-exitcodes` or `--test`: there are changes, and some resources failed',
    ],
  ].sort(([a], [b]) => a - b),
  ['128+n', 'Stopped by signal n'],
];
