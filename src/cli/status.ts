import { splayDelay } from '../agent/splay.js';
import { clockTime } from '../contract/hold.js';
import type { StatusOnDisk } from '../contract/status.js';
import { loadPuppet } from '../puppet/setup.js';
import { CHECK_STATES, ownLimits, stateOf } from '../rules/machine-state.js';
import type { Resolved } from '../settings/resolve.js';
import { type ActiveSchedule, activeSchedules } from '../setup/schedule/active.js';
import { checkState } from '../state/directories.js';
import { readLapsed } from '../state/disable.js';
import { isStateClosed, readPublicStatus, readStatus } from '../state/status.js';
import { ignore } from '../system/best-effort.js';
import { isRoot } from '../system/files/ownership.js';
import { redact } from '../system/text/text.js';
import { nagiosLine, prometheusText } from '../ui/monitoring.js';
import { plainIo } from '../ui/plain-io.js';
import { statusText } from '../ui/status.js';
import { errorText, print, printJson } from '../ui/terminal.js';

interface StatusFlags {
  json?: boolean;
  check?: boolean;
  prometheus?: boolean;
  'warn-age'?: number;
  'critical-age'?: number;
}

async function read({ settings, origins, fileDenied }: Resolved, forPerson: boolean): Promise<StatusOnDisk> {
  checkState(settings.paths);
  if (!(isRoot() || settings.rootless) || isStateClosed(settings.stateDir)) {
    return readPublicStatus(settings.paths, fileDenied && origins.stateDir.source === 'default');
  }
  const lockFiles = (await loadPuppet(settings, settings.paths, plainIo).catch(ignore))?.paths;
  const lapsed = forPerson && lockFiles ? readLapsed(lockFiles.agent_disabled_lockfile, settings.paths) : null;
  if (lapsed?.until) {
    const ended = `By this clock, the last disable ended at ${clockTime(lapsed.until)}.`;
    plainIo.emit('notice', `${ended}\nIf the clock is ahead, correcting it brings the disable back.`);
  }
  return readStatus(settings.paths, lockFiles);
}

function schedules({ settings, fileDenied }: Resolved): ActiveSchedule[] {
  const delay = fileDenied ? undefined : splayDelay({ ...settings, splay: true });
  return activeSchedules({ paths: settings.paths, rootless: settings.rootless, splayDelay: delay });
}

/** All of `papply status` but the parsing. If it throws, it has printed nothing. */
export async function showStatus(resolved: Resolved, flags: StatusFlags): Promise<void> {
  const { repo, interval } = resolved.settings;
  const status = {
    ...(await read(resolved, !flags.json && !flags.check && !flags.prometheus)),
    repo: repo ? redact(repo) : null,
    interval,
  };
  // A bad config file is mentioned, but must not hide how the last run went.
  if (resolved.fileProblems[0] && !resolved.fileDenied) plainIo.emit('warning', errorText(resolved.fileProblems[0]));
  if (flags.prometheus) return print(prometheusText(status));
  if (!flags.check) return flags.json ? printJson(status) : print(statusText(status, schedules(resolved)));

  const own = ownLimits(status);
  const limits = { warnAge: flags['warn-age'] ?? own.warnAge, criticalAge: flags['critical-age'] ?? own.criticalAge };
  const state = stateOf(status, { now: Date.now(), ...limits });
  if (flags.json) printJson({ ...status, check: { ...state.check, age: state.age } });
  else print(nagiosLine(state, limits));
  process.exitCode = CHECK_STATES.indexOf(state.check.state);
}
