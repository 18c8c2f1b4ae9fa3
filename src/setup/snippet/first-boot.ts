import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { loadToken } from '../../code/credentials/load.js';
import { requireSource } from '../../code/git/repository.js';
import { proxyVariables } from '../../settings/proxy.js';
import { usage } from '../../system/failure.js';
import { shellJoin, shellQuote } from '../../system/process/shell.js';
import { STALL } from '../bootstrap/package-manager.js';
import { parsePackageSource } from '../bootstrap/package-source.js';
import { cronTimes } from '../schedule/cron.js';
import { commandLine, onOneLine } from '../schedule/job.js';
import { type Snippet, type SnippetInput, withoutSecrets } from './input.js';
import { type Tarball, tarballFor } from './tarball.js';

const HOME = '/opt/papply';
const LINK = '/usr/local/bin/papply';
const LOGIN = '/etc/papply/check-in-login';

/** A minimal install of Red Hat's family has no tar. */
const GET_TAR = `command -v tar >/dev/null || timeout ${STALL} dnf install -y tar gzip || fail "This machine has no tar. Add it to its packages."\n`;

/** POSIX shell, with no `${` in it, which Terraform's templates would take for theirs. */
function download({ url, digest }: Tarball, mayInstall: boolean): string {
  return `url=${shellQuote(url)}
sha256=${digest}
fail() { echo "Error: $*" >&2; exit 1; }
mkdir -p /opt /usr/local/bin
work=$(mktemp -d ${HOME}.XXXXXX)
trap 'rm -rf "$work"' EXIT
if command -v curl >/dev/null; then
  curl -fsSLg --connect-timeout 30 --speed-time 60 --retry 20 --retry-delay 5 --retry-connrefused -o "$work/tarball" "$url"
elif command -v wget >/dev/null; then
  wget -nv --timeout=60 --tries=20 --retry-connrefused -O "$work/tarball" "$url"
else
  fail "This machine has neither curl nor wget. Add one to its packages."
fi || fail "Could not download $url. Check the URL, and that this machine can reach it."
test "$(sha256sum <"$work/tarball")" = "$sha256  -" || fail "$url does not match its digest. If it was replaced on purpose, make this snippet again."
${mayInstall ? GET_TAR : ''}tar -xzf "$work/tarball" -C "$work" papply/ || fail "Could not unpack $url. It must be papply's self-contained tarball, and tar must be installed."
"$work/papply/bin/papply" --version || fail "The papply in $url does not run here. Check its architecture, and that this system has glibc 2.28 or newer."
test ! -e ${HOME} || mv ${HOME} "$work/old"
mv "$work/papply" ${HOME}
ln -sfn ${HOME}/bin/papply ${LINK}
`;
}

/** With signed check-ins, that login can prove nothing and read nothing, so a site may choose to hand it out this way. */
async function writeLogin(file: string, { settings, io }: SnippetInput): Promise<string> {
  if (!settings.nodes || !settings.checkIn)
    throw usage(
      '--check-in-login needs the settings nodes and check-in.',
      "Without a node list, whoever has that login can forge any machine's check-in.",
    );
  const { user, secret } = await loadToken(file, settings, io.signal);
  const [login = ''] = onOneLine([user ? `${user}:${secret}` : secret]);
  return `mkdir -p ${dirname(LOGIN)}\n(umask 077 && printf '%s\\n' ${shellQuote(login)} >${LOGIN})\n`;
}

function packageSourceFlags({ options, settings }: SnippetInput): readonly string[] {
  const source = parsePackageSource(options, settings.allowHttp);
  if (!source) return [];
  const flag = `--package-source=${'openvox' in source ? `openvox${source.openvox}` : source.location}`;
  return withoutSecrets([flag], 'Serve the file where it needs no login, or put it on the machine and give its path.');
}

async function script(input: SnippetInput, run: boolean): Promise<string> {
  const { everything, job, settings, options } = input;
  const { program, schedule } = options;
  requireSource(settings);
  // Better refused here than on a machine that nobody is watching.
  if (schedule === 'cron') cronTimes(job.interval);
  const more = [
    ...(['schedule', 'max-runs', 'max-wait'] as const).flatMap((name) =>
      options[name] ? `--${name}=${options[name]}` : [],
    ),
    ...(options['eyaml-key'] ?? []).map((key) => `--eyaml-key=${key}`),
    ...packageSourceFlags(input),
    ...(options.install === false ? ['--no-install'] : []),
    ...(run ? [] : ['--no-run']),
  ];
  const loginFile = options['check-in-login'];
  const login = loginFile === undefined ? '' : await writeLogin(loginFile, input);
  const tokenFlag = '--check-in-token-file=';
  const flags = login
    ? [...everything.flags.filter((flag) => !flag.startsWith(tokenFlag)), tokenFlag + LOGIN]
    : everything.flags;
  const words = withoutSecrets(commandLine({ ...everything, flags, program: [program ?? LINK] }, 'bootstrap', ...more));
  const lines = [shellJoin(words.slice(0, 2)), ...words.slice(2).map(shellQuote)];
  const proxy = Object.entries(proxyVariables(settings)).map(
    ([name, value]) => `export ${name}=${shellQuote(value)}\n`,
  );
  const tarball = tarballFor('A new machine', options);
  return `set -e\n${tarball ? proxy.join('') + download(tarball, options.install !== false) : ''}${login}${lines.join(' \\\n  ')}\n`;
}

export async function cloudInit(input: SnippetInput): Promise<Snippet> {
  const runcmd = [await script(input, input.options.run ?? true)];
  return { bootstraps: true, text: `#cloud-config\n${stringify({ runcmd }, { blockQuote: 'literal', lineWidth: 0 })}` };
}

/** While it is being installed, a machine has neither its real name nor running services, so it only fetches. */
export async function kickstart(input: SnippetInput): Promise<Snippet> {
  const body = await script(input, input.options.run ?? false);
  return { bootstraps: true, text: `%post --erroronfail --log=/root/papply-bootstrap.log\n${body}%end\n` };
}
