import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDir } from '../../system/files/files.js';
import { allInOrder } from '../../system/settle.js';
import { assertText, decodeText, isCleanUtf8 } from '../../system/text/decode.js';
import { commitsByRef, looksLikeCommit } from '../git/refs.js';
import { type Remote, remoteGit } from '../git/remote.js';
import type { InstalledModule } from './store.js';

export type PuppetfileMode = 'auto' | 'always' | 'never';

/** Ruby without its comments, line for line. A "#" between quotes begins no comment. */
function codeIn(ruby: string): string {
  return ruby
    .replace(/^=begin[\s\S]*?(^=end.*|$(?![\s\S]))|^__END__$[\s\S]*/gm, (block) => block.replace(/.+/g, ''))
    .replace(/('[^'\n]*'|"[^"\n]*")|#(?!\{).*/g, '$1');
}

/** An empty folder is a submodule's. One with only the likes of .gitkeep just keeps a place. */
function isPresent(module: string): boolean {
  const names = listDir(module);
  return names.length === 0 ? existsSync(module) : names.some((name) => !name.startsWith('.'));
}

interface ParsedPuppetfile {
  moduledirs: string[];
  /** The folder of each module that is to be installed. */
  modules: string[];
  /** By that folder, the Forge version, tag, commit or ref that is asked for in so many words. */
  versions: Map<string, string>;
  /** Whether there may be more. A Puppetfile is Ruby. */
  unclear: boolean;
}

/** A second argument, or the value of one of the options that name a version. */
const VERSION = /(?:^[^,]*,|\b(?:version|tag|commit|ref)(?::|\s*=>))\s*['"]([^'"#]+)['"]/;

/** Where a Puppetfile puts its modules, as far as can be told without running it. */
export function parsePuppetfile(puppetfile: string): ParsedPuppetfile {
  const code = codeIn(puppetfile);
  const unclear = /\b(instance_eval|eval|load|require_relative|send)\b[\s(]/.test(code);
  const places: ParsedPuppetfile = { moduledirs: ['modules'], modules: [], versions: new Map(), unclear };
  for (const statement of code.split(/(?<![\w'"/-])(?=mod(?:uledir)?[\s('"])/)) {
    const [, keyword, name] = /^(moduledir|mod)(?=[\s('"])[\s(]*(?:['"]([^'"#]+)['"])?/.exec(statement) ?? [];
    if (!keyword) continue;
    if (!name) places.unclear = true;
    else if (keyword === 'moduledir') places.moduledirs.push(name);
    else if (!/\blocal\b\W+true/.test(statement)) {
      const place = /\binstall_path\b\W+?['"]([^'"]*)['"]/.exec(statement)?.[1] ?? places.moduledirs.at(-1);
      const folder = join(place ?? '', name.split(/[-/]/).at(-1) ?? '');
      places.modules.push(folder);
      const version = VERSION.exec(statement)?.[1];
      if (version) places.versions.set(folder, version);
    }
  }
  return places;
}

/** Comments, strings with nothing to work out, symbols, the names of options, the few words of a Puppetfile, punctuation. */
const DATA =
  /#.*|'[^'\\]*'|"[^"\\#]*"|:\w+|\b\w+:(?= *['":]| +(true|false)\b)|\b(mod|moduledir|forge|true|false|nil)\b|=>|[\s,(){}]/g;

/** Whether a Puppetfile only lists modules, so that its text alone says what it means. */
export function isOnlyData(puppetfile: string): boolean {
  return puppetfile.replace(DATA, '') === '';
}

/** The strings of a Puppetfile. None if it could also work some out. */
export function plainStringsIn(puppetfile: string): string[] {
  const parts = isOnlyData(puppetfile) ? (puppetfile.match(DATA) ?? []) : [];
  return parts.filter((part) => /^['"]/.test(part)).map((part) => part.slice(1, -1));
}

/** The folders of the modules that a Puppetfile plainly names, and `dir` does not hold. */
export function missingModules({ modules }: ParsedPuppetfile, dir: string): string[] {
  return modules.filter((module) => !isPresent(join(dir, module)));
}

/** Whether the Puppetfile names a module that `dir` does not hold. Anything unclear counts as yes. */
export function namesMissingModule(puppetfile: string, dir: string): boolean {
  const places = parsePuppetfile(puppetfile);
  return places.unclear || missingModules(places, dir).length > 0;
}

/** Empty if `dir` has none. */
export function readPuppetfile(dir: string): string {
  const file = join(dir, 'Puppetfile');
  if (!existsSync(file)) return '';
  const bytes = readFileSync(file);
  const text = decodeText(bytes);
  if (!isCleanUtf8(bytes)) assertText(codeIn(text), { name: 'Puppetfile', stage: 'release' });
  return text;
}

export function needsInstall(dir: string, mode: PuppetfileMode): boolean {
  if (mode === 'never' || !existsSync(join(dir, 'Puppetfile'))) return false;
  return mode === 'always' || namesMissingModule(readPuppetfile(dir), dir);
}

/** Sets the variables that r10k sets. */
function throughProxy(remote: Remote, proxy: string): Remote {
  const variables = { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, https_proxy: proxy, http_proxy: proxy };
  const connect: Remote['connect'] = async () => {
    const access = await remote.connect();
    return { ...access, env: { ...access.env, ...variables } };
  };
  return { ...remote, connect };
}

/** Where git looks for a name. */
const LOOKUP_ORDER = ['', 'refs/', 'refs/tags/', 'refs/heads/'];

async function hasMoved({ follows, version }: InstalledModule, control: Remote): Promise<boolean> {
  if (follows === null) return false;
  if (follows === 'latest') return true;
  const remote = { ...(follows.proxy ? throughProxy(control, follows.proxy) : control), url: follows.url };
  const patterns = follows.refs.flatMap((ref) => [ref, `${ref}^{}`]);
  const listed = commitsByRef(await remoteGit(remote, ['ls-remote', '--', remote.url, ...patterns]));
  for (const ref of follows.refs) {
    const tip = LOOKUP_ORDER.map((prefix) => listed.get(prefix + ref)).find(Boolean);
    if (tip) return tip !== version;
    // A server lists no commits, so only r10k can tell whether one that was missing has been pushed since.
    if (looksLikeCommit(ref)) return !version.startsWith(ref.toLowerCase());
  }
  return true;
}

/** Whether a module that follows a branch is behind it. Asking each remote is far cheaper than running r10k. */
export async function anyModuleMoved(modules: readonly InstalledModule[], control: Remote): Promise<boolean> {
  // Below sshd's default limit of ten sessions on one connection.
  const AT_ONCE = 6;
  for (let start = 0; start < modules.length; start += AT_ONCE) {
    const asking = modules.slice(start, start + AT_ONCE).map((module) => hasMoved(module, control));
    if ((await allInOrder(asking)).includes(true)) return true;
  }
  return false;
}
