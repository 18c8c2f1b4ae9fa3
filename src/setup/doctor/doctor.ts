import { existsSync } from 'node:fs';
import type { RunOptions } from '../../agent/options.js';
import { withScratchState } from '../../agent/scratch.js';
import { requireSource } from '../../code/git/repository.js';
import { releaseDir } from '../../code/release/store.js';
import { loadPuppet, type Puppet } from '../../puppet/setup.js';
import type { Resolved, Settings } from '../../settings/resolve.js';
import { currentRelease } from '../../state/ledger/ledger.js';
import { readLedger } from '../../state/ledger/store.js';
import type { Io } from '../../system/events.js';
import { EXIT, Failure } from '../../system/failure.js';
import { requireRoot } from '../../system/files/ownership.js';
import { which } from '../../system/process/environment.js';
import { redact } from '../../system/text/text.js';
import { checkCode } from './code.js';
import { checkCredentials } from './credentials.js';
import { checkEyaml } from './eyaml.js';
import { anyFailed, type CheckResult, type Compile, type Finding, failedBy, ok, runCheck, skipped } from './finding.js';
import { checkFormerAgent } from './former-agent.js';
import { checkHealth } from './health.js';
import { checkModes } from './modes.js';
import { checkNodeList } from './node-list.js';
import { checkOldScript } from './old-script.js';
import { checkDpkg, checkGit, checkPuppet } from './programs.js';
import { checkReports, checkStore } from './reports.js';
import { checkSchedule } from './schedule.js';
import { checkSource, type SourceReport } from './source.js';
import { checkSpace } from './space.js';

/** What `doctor --json` prints. */
interface Diagnosis {
  exitCode: number;
  findings: Finding[];
}

interface DoctorOptions extends RunOptions {
  tryCompile(io: Io): ReturnType<Compile>;
}

/** By the name of the check. */
type CheckResults = Record<string, CheckResult[]>;

function checkConfig({ settings, fileProblems }: Resolved): CheckResult[] {
  const { configFile } = settings;
  if (fileProblems.length > 0) return fileProblems.map(failedBy);
  requireSource(settings);
  return [ok(existsSync(configFile) ? `${configFile} is valid` : `There is no ${configFile}, so only flags count`)];
}

function unasked(remote: CheckResult): SourceReport {
  return { remote: [remote], classifier: [skipped('It needs the remote.')], branch: [skipped('It needs the remote.')] };
}

/** The checks that use the network or the repository. */
async function checkSite(
  puppet: Puppet | undefined,
  hasGit: boolean,
  settings: Settings,
  options: DoctorOptions,
  io: Io,
): Promise<{ site: CheckResults; environment?: string }> {
  return withScratchState(settings.paths, io.emit, async (scratch) => {
    io.emit('step', 'Checking the credentials');
    const credentials = await checkCredentials(settings, io);
    const { repo, dir } = settings;
    const lacking = dir ? undefined : !repo ? 'a repository' : !hasGit ? 'git' : undefined;
    const { release, membership, ...source } = lacking
      ? unasked(skipped(`It needs ${lacking}.`))
      : await checkSource(puppet, options, scratch, io);
    // The remote fails for a bad credential too, and once is enough to say so.
    const reported = new Set(credentials.map(({ message }) => message));
    const remote = source.remote.map((each) =>
      reported.has(each.message) ? skipped('It needs the credentials.') : each,
    );

    const last = currentRelease(readLedger(settings.paths));
    const current = last && releaseDir(settings.paths, last.id);
    const quiet: Io = { ...io, emit: (kind, text) => io.emit(kind === 'step' ? kind : 'debug', text) };
    let compiling: ReturnType<Compile> | undefined;
    const compile: Compile = () => {
      compiling ??= options.tryCompile(quiet);
      return compiling;
    };
    const eyaml = puppet
      ? await runCheck(() => checkEyaml(puppet, release?.dir ?? current, settings, compile, io))
      : [skipped('It needs Puppet.')];
    // Only a release that a run has made has the Puppetfile's modules.
    const codeDir = current && last.commit === release?.commit && existsSync(current) ? current : release?.dir;
    const own = membership instanceof Failure ? undefined : membership;
    const code =
      puppet && codeDir
        ? await runCheck(() => checkCode({ puppet, dir: codeDir, membership: own, compile }, settings))
        : [];
    const nodes = puppet
      ? await runCheck(() => checkNodeList({ membership, puppet, codeDir: release?.dir, compile }, settings, io))
      : [];
    const health = await runCheck(() => checkHealth(current ?? release?.dir, settings, io));

    // A hint must name the real files.
    const real = (text: string): string => text.replaceAll(scratch.stateDir, settings.paths.stateDir);
    const entries = Object.entries({ credentials, ...source, remote, code, eyaml, nodes, health }).map(
      ([check, results]) => [
        check,
        results.map((each) => ({ ...each, message: real(each.message), hint: each.hint && real(each.hint) })),
      ],
    );
    return { site: Object.fromEntries(entries), environment: release?.environment };
  });
}

/** Checks the whole set-up. It takes no lock, and leaves every file of this machine as it was. */
export async function diagnose(resolved: Resolved, options: DoctorOptions, io: Io): Promise<Diagnosis> {
  const { settings } = resolved;
  requireRoot(settings);
  io.emit('step', 'Checking Puppet and git');
  let puppet: Puppet | undefined;
  const programs = {
    puppet: await runCheck(async () => {
      // No state directory, so that Puppet is really asked, and no cache is written.
      puppet = await loadPuppet(settings, undefined, io);
      return [await checkPuppet(puppet, io), ...checkDpkg()];
    }),
    git:
      settings.dir && !which('git')
        ? [ok('Not installed, which a plain folder does not need')]
        : await runCheck(() => checkGit(settings, io)),
  };
  const [{ site, environment }, reports, store] = await Promise.all([
    checkSite(puppet, !anyFailed(programs.git), settings, options, io).catch((error: unknown) => ({
      site: { remote: [failedBy(error)] },
      environment: undefined,
    })),
    runCheck(() => checkReports(puppet, settings, io)),
    runCheck(() => checkStore(puppet, settings)),
  ]);
  const results: CheckResults = {
    config: await runCheck(() => checkConfig(resolved)),
    ...programs,
    ...site,
    reports,
    'check-in': store,
    modes: await runCheck(() => checkModes(settings)),
    space: await runCheck(() => checkSpace(settings.paths, puppet?.paths)),
    schedule: await runCheck(() => checkSchedule(puppet, resolved, io)),
    agent: await runCheck(() => checkFormerAgent(puppet, { ...settings, environment })),
    'old-script': await runCheck(() => checkOldScript(settings)),
  };
  io.signal.throwIfAborted();

  const findings = Object.entries(results).flatMap(([check, found]) =>
    found.map((checked): Finding => ({ check, ...checked, message: redact(checked.message) })),
  );
  return { exitCode: anyFailed(findings) ? EXIT.failed : EXIT.ok, findings };
}
