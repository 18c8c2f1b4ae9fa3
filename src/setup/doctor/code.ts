// Finds what the code needed a Puppet server for. It reads the text, so it cannot tell what this machine's catalog uses.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Membership } from '../../node-list/membership.js';
import { usesPuppetdb } from '../../puppet/agent-args.js';
import { FILL_THE_LIST, needsListToCollect, waysToCollect } from '../../puppet/collectors.js';
import { confValue, withFolders } from '../../puppet/conf.js';
import { MOUNT_ADVICE, mountsIn, needsServer } from '../../puppet/fileserver.js';
import type { Puppet } from '../../puppet/setup.js';
import type { Settings } from '../../settings/resolve.js';
import { everythingIn, textOf } from '../../system/files/files.js';
import { someOf } from '../../system/text/text.js';
import { type CheckResult, type Compile, failedBy, ok, skipped, warning } from './finding.js';

const CODE_OR_DATA = /\.(pp|ya?ml)$/;
const NEVER_APPLIED = /(^|\/)(spec|examples|tests)\//;

const IN_MANIFESTS = {
  exports: /@@(::)?[a-z][\w:]*\s*\{/,
  collectors: /<<\|/,
  queries: /\bpuppetdb_query\b/,
  /** The module puppetdbquery talks to PuppetDB itself. */
  moduleQueries: /\bquery_(nodes|facts|resources)\s*\(/,
};

/** A resource's type, title and parameters. A `${name}` in a string is the only brace that these may hold. */
const DECLARATION = /(?<![\w:$])(?=(filebucket|service)\s*\{([^:{}]{1,200}):((?:[^{};]|\{[^{}]*\}){0,2000}))/g;
const AGENT_SERVICE = /(?<![\w$./-])puppet(-agent|\.service)?(?![\w./-])/;

/** As `file:line`. `sources` are those that only a server has. */
type Places = Record<keyof typeof IN_MANIFESTS | 'sources' | 'buckets' | 'agents', string[]>;

/** Only plain values count. Modules that manage an agent have variables there, and may well be told to stop it. */
function kindOf([, type, title = '', body = '']: RegExpMatchArray): 'buckets' | 'agents' | undefined {
  // Puppet keeps a bucket on this machine, whatever its server, unless the path is false.
  if (type === 'filebucket') return /\bpath\s*=>\s*false\b/.test(body) ? 'buckets' : undefined;
  const starts = /\b(ensure|enable)\s*=>\s*['"]?(running|true)\b/.test(body);
  return starts && AGENT_SERVICE.test(title) ? 'agents' : undefined;
}

function search(dir: string, mounts: readonly string[]): Places {
  const places: Places = {
    exports: [],
    collectors: [],
    queries: [],
    moduleQueries: [],
    sources: [],
    buckets: [],
    agents: [],
  };
  for (const [path, stats, file] of everythingIn(dir)) {
    if (!stats.isFile() || !CODE_OR_DATA.test(path) || NEVER_APPLIED.test(path)) continue;
    const text = readFileSync(file, 'utf8').replace(/(^|[ \t])#.*/gm, '');
    for (const found of path.endsWith('.pp') ? text.matchAll(DECLARATION) : []) {
      const kind = kindOf(found);
      if (kind) places[kind].push(`${path}:${text.slice(0, found.index).split('\n').length}`);
    }
    for (const [index, code] of text.split('\n').entries()) {
      for (const [kind, form] of path.endsWith('.pp') ? Object.entries(IN_MANIFESTS) : [])
        if (form.test(code)) places[kind as keyof Places].push(`${path}:${index + 1}`);
      if (needsServer(code, mounts)) places.sources.push(`${path}:${index + 1}`);
    }
  }
  return places;
}

interface Inputs {
  puppet: Puppet;
  dir: string;
  membership?: Membership;
  compile: Compile;
}

/** Only a compile shows whether the list has what this machine's queries need. */
async function checkAnswers(compile: Compile): Promise<CheckResult> {
  const error = await compile();
  if (error === undefined) return ok("The node list answers this machine's collectors and queries");
  return skipped(`Not every collector and query was tried, since the code does not compile: ${error}`);
}

async function checkExports(
  places: Places,
  { puppet, membership, compile }: Inputs,
  settings: Settings,
): Promise<CheckResult[]> {
  const { exports, collectors, queries, moduleQueries } = places;
  const at = (kind: string[]): string => someOf(kind, 5);
  const found: CheckResult[] = [];
  if (moduleQueries.length > 0 && !usesPuppetdb(puppet, settings))
    found.push(
      warning(
        `The code calls functions that need PuppetDB itself: ${at(moduleQueries)}.`,
        'Use puppetdb_query() there.',
      ),
    );
  if (!needsListToCollect(puppet, settings)) return found;
  if (exports.length > 0 && settings.nodes && !settings.checkIn)
    found.push(skipped('With no "check-in", "papply nodes update" needs --hosts to get this machine\'s facts.'));
  if (membership?.shared)
    return collectors.length + queries.length > 0 ? [...found, await checkAnswers(compile).catch(failedBy)] : found;
  if (collectors.length > 0) {
    const message = `The code collects exported resources, and has no source for them: ${at(collectors)}.`;
    found.push(warning(message, waysToCollect(settings.nodes !== undefined)));
  }
  if (queries.length > 0) {
    const fix = settings.nodes ? FILL_THE_LIST : 'Set "nodes" or "puppetdb".';
    const policy = "The node list's policy.yaml must name the facts that the queries use.";
    found.push(
      warning(`The code calls puppetdb_query(), and nothing would answer: ${at(queries)}.`, `${fix} ${policy}`),
    );
  }
  return found;
}

/** Says nothing of code that needs no server. */
export async function checkCode(inputs: Inputs, settings: Settings): Promise<CheckResult[]> {
  const { puppet, dir } = inputs;
  const { conf, paths } = puppet;
  const config = withFolders(confValue(conf, 'fileserverconfig') ?? join(paths.confdir, 'fileserver.conf'), paths);
  const places = search(dir, mountsIn(textOf(config)));
  const { sources, buckets, agents } = places;
  const found = await checkExports(places, inputs, settings);
  if (sources.length > 0) {
    const message = `The code takes files from a Puppet server, or from a mount that ${config} lacks`;
    found.push(warning(`${message}: ${someOf(sources, 5)}.`, MOUNT_ADVICE));
  }
  if (buckets.length > 0) {
    const message = `The code has a filebucket on a Puppet server: ${someOf(buckets, 5)}.`;
    const hint =
      'With the server off, no file that is backed up there can change. Remove "path => false" to keep backups on this machine.';
    found.push(warning(message, hint));
  }
  if (agents.length > 0) {
    const message = `The code starts or enables the Puppet agent: ${someOf(agents, 5)}.`;
    found.push(warning(message, 'Remove that resource, or give it "ensure => stopped, enable => false".'));
  }
  return found;
}
