import { describeHold } from '../../contract/hold.js';
import type { Puppet } from '../../puppet/setup.js';
import type { Settings } from '../../settings/resolve.js';
import { readDisabled } from '../../state/disable.js';
import { liveAgentPid } from '../../state/lock/holder.js';
import { namesIn, textOf } from '../../system/files/files.js';
import { systemdIsRunning } from '../../system/process/systemd.js';
import { allProcesses, commandOfProcess, isPapply } from '../../system/process/table.js';
import { cronLines, isEnabled } from '../schedule/active.js';
import { hasSystemd } from '../schedule/kinds.js';
import { type CheckResult, failed, orOk, warning } from './finding.js';
import { agentLeftovers, confWarnings } from './puppet-conf.js';

const UNITS = ['puppet.service', 'puppet-agent.service', 'puppet.timer', 'puppet-run.timer'];
const FIGHT = "It would undo papply's changes.";

/** Under systemd, the agent stays in the foreground and may have no pid file. */
function runningAgent(puppet: Puppet | undefined): number | undefined {
  const filed = puppet && liveAgentPid(puppet.paths.pidfile);
  if (filed && !isPapply(filed)) return filed;
  return allProcesses().find(
    ({ name, pid }) =>
      /^(puppet|ruby)/.test(name) && /\/puppet agent (?!.*(--onetime|--test|-t) )/.test(commandOfProcess(pid)),
  )?.pid;
}

function services(puppet: Puppet | undefined): CheckResult[] {
  const disable = `systemctl disable${systemdIsRunning() ? ' --now' : ''}`;
  const found = UNITS.filter(isEnabled).map((unit) =>
    failed(`The Puppet agent's ${unit} is enabled.`, `${FIGHT} Turn it off:`, `${disable} ${unit}`),
  );
  if (!hasSystemd() && namesIn('/etc/rc2.d').some((name) => /^S\d\dpuppet$/.test(name)))
    found.push(failed('The Puppet agent starts at boot.', `${FIGHT} Turn it off:`, 'update-rc.d puppet disable'));
  const pid = runningAgent(puppet);
  if (pid) {
    const managed = systemdIsRunning() && /\/(puppet[\w-]*\.service)$/m.exec(textOf(`/proc/${pid}/cgroup`))?.[1];
    const stop = managed ? `systemctl stop ${managed}` : `kill ${pid}`;
    found.push(failed(`A Puppet agent is running (pid ${pid}).`, `${FIGHT} Stop it:`, stop));
  }
  const jobs = cronLines(/\bpuppet +(agent|apply)\b/).map(({ file, line }) =>
    failed(`${file}, line ${line}, runs Puppet without papply.`, `${FIGHT} Delete that line.`),
  );
  return [...found, ...jobs];
}

/** Whether something other than papply starts Puppet on this machine. */
export const hasActiveAgent = (puppet: Puppet | undefined): boolean => services(puppet).length > 0;

/** Someone who ran "papply disable" knows of it. A lock from before papply stops every run with nobody knowing. */
function disableLock(file: string, { paths }: Settings): CheckResult[] {
  const lock = readDisabled(file, paths);
  if (!lock) return [];
  const reason = `${lock.reason ?? 'no reason given'} (${describeHold(lock)})`;
  if (lock.until || /"papply"\s*:/.test(textOf(file)))
    return [warning(`Runs are disabled: ${reason}.`, 'To resume them:', 'papply enable')];
  return [failed(`The agent's lock ${file} stops every run: ${reason}.`, 'To lift it:', 'papply enable')];
}

/** The `environment` of the options is the one that a run would use. */
export function checkFormerAgent(puppet: Puppet | undefined, options: Settings): CheckResult[] {
  const inPuppet = puppet
    ? [
        ...disableLock(puppet.paths.agent_disabled_lockfile, options),
        ...confWarnings(puppet, options),
        ...agentLeftovers(puppet, options),
      ]
    : [];
  return orOk([...services(puppet), ...inPuppet], 'No former Puppet agent is in the way');
}
