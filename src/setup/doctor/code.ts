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
/** As `file:line`. `sources` are those that only a server has. */
type Places = Record<keyof typeof IN_MANIFESTS | 'sources', string[]>;

function search(dir: string, mounts: readonly string[]): Places {
  const places: Places = { exports: [], collectors: [], queries: [], moduleQueries: [], sources: [] };
  for (const [path, stats, file] of everythingIn(dir)) {
    if (!stats.isFile() || !CODE_OR_DATA.test(path) || NEVER_APPLIED.test(path)) continue;
    for (const [index, line] of readFileSync(file, 'utf8').split('\n').entries()) {
      const code = line.replace(/(^|\s)#.*/, '');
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
  const { sources } = places;
  const found = await checkExports(places, inputs, settings);
  if (sources.length > 0) {
    const message = `The code takes files from a Puppet server, or from a mount that ${config} lacks`;
    found.push(warning(`${message}: ${someOf(sources, 5)}.`, MOUNT_ADVICE));
  }
  return found;
}
