import * as z from 'zod/mini';
import { environmentName } from '../../../code/source/branches.js';
import { disabledMessage, holdsOneCommit } from '../../../contract/hold.js';
import { fetched, shown, started } from '../../../contract/replies.js';
import { type ReadRecord, runRecord } from '../../../contract/run-record.js';
import type { Status } from '../../../contract/status.js';
import { shortCommit } from '../../../system/text/text.js';
import { fromRecord, type JobResult, withNotes, withoutRun } from '../result.js';
import type { Session } from '../session.js';
import type { HostJob } from '../visit.js';
import { heldBackHost, pinnedHost } from './held.js';
import { configOf } from './host-config.js';
import { whenFree } from './host-status.js';
import { codeArgs, type FleetRequest, namesTip, puppetArgs, sameRef, startedByFlag, toggle } from './request.js';
import { ownCommitNote, SettledTips, type Tip } from './tips.js';

/** Starts a run in the background, so that it outlives a restart of sshd, and then waits for its record. */
export async function runToEnd(
  session: Session,
  command: 'run' | 'rollback',
  args: readonly string[],
  input?: Buffer,
): Promise<ReadRecord> {
  const answer = await session.act([command, '--background', ...args], z.union([runRecord, started]), { input });
  if ('outcome' in answer) return answer;
  session.inProgress = { runId: answer.id };
  session.io.emit('step', `started run ${answer.id}`);
  const { log, running, ...run } = await session.ask(['show', '--wait', '--', answer.id], shown);
  return run;
}

/** For a host whose next scheduled run will leave what this one applied. */
function returnNote({ returnsTo, branch, dir }: ReadRecord): string | undefined {
  if (!returnsTo) return undefined;
  const hint = dir
    ? 'To pause them, use "papply fleet disable --for 1h".'
    : `To stay on ${branch}, use "papply fleet pin ${branch}".`;
  return `Scheduled runs will go back to ${returnsTo}.\n${hint}`;
}

/** Whether the host's pin, if it has one, lets it apply what is asked. A request that names nothing applies the pin. */
function pinAllows({ pin, lastRun }: Status, { branch, environment, ref, archive }: FleetRequest): boolean {
  if (archive) return !pin;
  if (!pin || !(branch || environment || ref)) return true;
  if (pin.ref === null) return false;
  if (ref) return sameRef(pin.ref, ref);
  if (holdsOneCommit(pin, branch ?? pin.ref)) return false;
  if (branch) return pin.ref === branch;
  // Only the host knows its map of environments, which shows in its last run.
  const applied = lastRun?.branch === pin.ref ? lastRun.environment : null;
  return [environmentName(pin.ref), applied].includes(environmentName(environment ?? ''));
}

function leftAlone(status: Status, request: FleetRequest): JobResult | undefined {
  const { disabled, pin } = status;
  if (disabled && !request.ignoreDisabled)
    return withoutRun('disabled', disabledMessage(disabled), 'Resume them with "papply fleet enable".');
  return pin && !pinAllows(status, request) ? pinnedHost(pin) : undefined;
}

/** The branch and commit that the request means on this host. Until the commit is settled, each host fetches. */
async function tipFor(session: Session, tips: SettledTips, args: readonly string[]): Promise<Tip & { note?: string }> {
  const config = await configOf(session);
  const known = tips.known(config);
  if (known) return known;
  const found = await session.ask(['fetch', ...args], fetched);
  const first = !tips.known(config);
  const tip = tips.settle(config, found);
  if (!tip) return { ...found, note: ownCommitNote(config, found) };
  if (first) session.io.emit('notice', `${tip.branch} is at ${shortCommit(tip.commit)}, for every host on that branch`);
  return tip;
}

/** The job of `fleet run`. */
export function runJob(request: FleetRequest): HostJob {
  const tips = new SettledTips(request);
  return async (session) => {
    const { status, wait } = await whenFree(session, request.wait, (now) => leftAlone(now, request) !== undefined);
    const { pin } = status;
    const refusal = leftAlone(status, request);
    if (refusal) return refusal;

    const tip = namesTip(request) ? await tipFor(session, tips, [...codeArgs(request), ...wait]) : undefined;
    if (tip && pin && pin.ref !== tip.branch) return pinnedHost(pin);
    // A pin to the very branch that is asked for would take its newest commit, so it is set aside. No window holds a pin.
    const ignorePin = Boolean(tip && pin);

    const run = await runToEnd(
      session,
      'run',
      [
        ...codeArgs(request, tip?.commit),
        ...puppetArgs(request),
        ...wait,
        ...(request.noop === undefined ? [] : [request.noop ? '--noop' : '--no-noop']),
        ...toggle('ignore-disabled', request.ignoreDisabled),
        ...toggle('ignore-rejected', request.ignoreRejected),
        ...toggle('ignore-pin', ignorePin),
        ...toggle('ignore-window', request.ignoreWindow || ignorePin),
        startedByFlag(),
        '--no-splay',
        '--no-if-changed',
      ],
      request.archive?.bytes,
    );
    const pinnedMeanwhile = run.branchFrom === 'pin' && !pin && codeArgs(request).length > 0;
    if (pinnedMeanwhile && !run.error) {
      return { ...withoutRun('pinned', 'It was pinned just as its run began, and applied the pin.'), run };
    }
    if (run.heldBack && !run.error) return heldBackHost(run, run.heldBack, status.rejected);
    // The host was told to ignore its pin, so it does not know that the pin will keep it on this branch.
    return withNotes(fromRecord(run), tip?.note, pin ? undefined : returnNote(run));
  };
}
