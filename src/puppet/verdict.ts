import { dpkgCure } from '../system/dpkg.js';
import { diskCure, EXIT, Failure, isFromSignal } from '../system/failure.js';
import { plural } from '../system/text.js';
import { coreTypeCure } from './core-types.js';
import type { Digest } from './digest.js';
import { codeName, type PublishedRelease } from './layout.js';
import type { Supervised } from './supervise.js';

/** How one `puppet apply` went. */
export interface Applied {
  /** False when Puppet ended before it could have changed anything. */
  touched: boolean;
  /** Whether Puppet's summary and report tell the truth about this run. */
  reported: boolean;
  digest?: Digest;
  failure?: Failure;
}

function resourceFailure({ resources, changes, errors }: Digest): Failure {
  const first = changes.find(({ status }) => status === 'failure');
  const detail = first ? `${first.resource}: ${first.message}` : errors[0];
  return new Failure('apply', `${plural(Math.max(1, resources.failed), 'resource')} failed. ${detail ?? ''}`.trim(), {
    hint: dpkgCure(errors.join()) ?? 'Mend the manifest or the machine. "papply show" has the whole log.',
    exitCode: EXIT.resourcesFailed,
  });
}

const CURES: readonly [RegExp, string][] = [
  [
    /puppetdb|\/pdb\//i,
    'Check that PuppetDB is up and trusts this machine, and that its Puppet plugins (puppetdb-termini) are installed.',
  ],
  [
    /hiera-eyaml backend error|hiera_eyaml/i,
    'Check that this machine has hiera-eyaml and the right eyaml keys: "papply doctor" does.',
  ],
];

type Code = Pick<PublishedRelease, 'commit' | 'folder'>;

function compileFailure(applied: Code, reason: string): Failure {
  if (reason.includes('Error parsing arguments')) {
    const hint = 'Check what follows "--", and puppet-args in the config file.';
    return new Failure('settings', `Puppet refused its arguments: ${reason}`, { hint, noFallback: true });
  }
  const cure = diskCure(reason) ?? coreTypeCure(reason) ?? CURES.find(([pattern]) => pattern.test(reason))?.[1];
  return new Failure('compile', `${codeName(applied)} does not compile: ${reason}`, {
    hint: cure ?? `Mend the code, and ${applied.folder ? 'try' : 'push'} again.`,
  });
}

/** `began` says whether Puppet got as far as applying. */
type Ending = Supervised & { began: boolean };

/** Goes by the report, not the exit code. `expectsError` is for a fallback, whose postrun command fails on purpose. */
export function verdict(
  { code, errors, digest, stopped, began }: Ending,
  applied: Code,
  expectsError: boolean,
): Applied {
  // Puppet carries on after these, so they are seldom why it stopped.
  const fatal = errors.find((error) => !/^Facter: |\/pdb\/cmd\//.test(error));
  const reason = digest?.errors[0] ?? fatal ?? errors[0] ?? `Puppet exited with code ${code}.`;
  const broken = (message: string): Failure =>
    new Failure('apply', message, {
      hint: diskCure(errors.join()) ?? '"papply show" has the whole log.',
      noFallback: true,
    });
  const unreported = (failure: Failure): Applied => ({ touched: began, reported: false, digest, failure });

  if (stopped) return unreported(stopped);
  if (isFromSignal(code)) return unreported(broken(`Puppet was killed by signal ${code - 128}.`));
  if (!digest && !began && code === 1) return unreported(compileFailure(applied, reason));
  if (!digest) return unreported(broken(`Puppet ${began ? 'began to apply, but ' : ''}left no report. ${reason}`));

  const { changed, failed, total } = digest.resources;
  const reported = (failure?: Failure): Applied => ({ touched: true, reported: true, digest, failure });
  if (!digest.completed) {
    // A dependency cycle shows only now, but it too stops Puppet before the first change.
    const untouched = changed === 0 && (total === failed || /dependency cycle/.test(digest.errors.join()));
    if (!untouched) return reported(broken(`Puppet did not reach the end: ${digest.errors.at(-1)}`));
    const failure = reason.includes('from prerun_command')
      ? broken(reason)
      : compileFailure(applied, errors[0] ?? reason);
    return { touched: false, reported: true, failure };
  }
  if (failed > 0 || digest.failedToGenerate) return reported(resourceFailure(digest));
  return reported(code === 1 && !expectsError ? broken(digest.errors.at(-1) ?? reason) : undefined);
}
