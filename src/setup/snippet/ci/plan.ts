// What the CI jobs are to do, from the snippet command's flags.
import { readLocal } from '../../../code/credentials/load.js';
import { type Key, keyNamed, keysIn, nameOf } from '../../../settings/schema.js';
import { usage } from '../../../system/failure.js';
import { decodeText } from '../../../system/text/decode.js';
import { isWebUrl } from '../../../system/web/url.js';
import { onOneLine, settingOf } from '../../schedule/job.js';
import { type SnippetInput, withoutSecrets } from '../input.js';
import { type Tarball, tarballFor } from '../tarball.js';

/** papply hands no variable that begins with PAPPLY_ to Puppet. */
export const LOGIN = 'PAPPLY_READER_LOGIN';

const FOR_BOTH: readonly Key[] = ['nodes', 'allowHttp'];
const FOR_DIFF: readonly Key[] = [...keysIn('repository'), 'enc', 'environment', 'fact', 'confdir', 'puppet'];
const TAKEN = (['checkIn', 'caFile', ...FOR_BOTH, ...FOR_DIFF] as const).map(nameOf);

/** They go into a variable, which Linux and both services limit. */
const MAX_CERTIFICATES = 8;

export interface CiPlan {
  /** Without one, the runner has papply, git and Puppet already. */
  tarball?: Tarball;
  program: string;
  store: string;
  needsLogin: boolean;
  /** With a node list, `diff` takes the facts from the store. */
  hasList: boolean;
  /** The certificates of --ca-file, since the runner does not have that file. */
  ca?: string;
  diffFlags: string[];
  promoteFlags: string[];
}

function refuseOtherSettings(kind: string, typed: readonly string[]): void {
  const stray = typed.find((name) => (name === 'config' || keyNamed(name)) && !TAKEN.includes(name));
  if (!stray) return;
  const hint =
    stray === 'check-in-token-file'
      ? `The jobs take the store's login from the CI secret ${LOGIN}.`
      : `Its settings are ${TAKEN.map((name) => `--${name}`).join(', ')}.`;
  throw usage(`--${stray} does not apply to the ${kind} snippet.`, `Leave it out. ${hint}`);
}

/** Only the certificates, since such a file can hold a key too. */
function certificatesIn(file: string): string {
  const text = decodeText(readLocal(file, 'the CA file')).replaceAll('\r', '');
  const found = text.match(/^-----BEGIN CERTIFICATE-----\n[\w+/=\n]+-----END CERTIFICATE-----/gm) ?? [];
  if (found.length > 0 && found.length <= MAX_CERTIFICATES) return found.join('\n');
  throw usage(
    `--ca-file: ${file} has ${found.length} certificates in PEM form, and a CI job takes 1 to ${MAX_CERTIFICATES}.`,
    'Give only the CA that signed the store. A public CA needs no --ca-file.',
  );
}

/** This machine's config file does not count: its facts and paths are not the runner's. */
export function ciPlan(kind: string, { job, options }: SnippetInput): CiPlan {
  refuseOtherSettings(kind, Object.keys(options));
  const flagsOf = (keys: readonly Key[]): string[] =>
    job.flags.filter((flag) => keys.map(nameOf).includes(settingOf(flag)));
  const given = (key: Key): string | undefined => flagsOf([key])[0]?.replace(/^[^=]*=/, '');

  const store = given('checkIn');
  const example = 'Give its address, as in --check-in https://ops.example.com/check-ins/';
  if (!store) throw usage("The jobs need the store that has the machines' check-ins.", example);
  const tarball = tarballFor('A CI job', options);
  if (tarball && !isWebUrl(store))
    throw usage(
      `The job runs in a container, which does not have the folder ${store}.`,
      `${example}\nFor a runner that has the folder and papply, give --program PATH in place of --from.`,
    );
  const program = options.program ?? 'papply';
  const diffFlags = [...flagsOf([...FOR_BOTH, ...FOR_DIFF]), ...job.passthrough];
  withoutSecrets([store], `The jobs take the store's login from the CI secret ${LOGIN}.`);
  withoutSecrets(diffFlags, 'Everyone who can read the repository can read its CI jobs.');
  onOneLine([program, store, ...diffFlags]);
  const caFile = given('caFile');
  return {
    tarball,
    program,
    store,
    needsLogin: isWebUrl(store),
    hasList: given('nodes') !== undefined,
    ca: caFile && certificatesIn(caFile),
    diffFlags,
    promoteFlags: flagsOf(FOR_BOTH),
  };
}
