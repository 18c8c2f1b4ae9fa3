// Finds what the code needed a Puppet server for. It reads the text, so it cannot tell what this machine's catalog uses.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lacksCollectorSource, WAYS_TO_COLLECT } from '../../puppet/collectors.js';
import { confValue, withFolders } from '../../puppet/conf.js';
import { MOUNT_ADVICE, mountsIn, needsServer } from '../../puppet/fileserver.js';
import type { Puppet } from '../../puppet/setup.js';
import type { Settings } from '../../settings/resolve.js';
import { textOf, walk } from '../../system/files/files.js';
import { someOf } from '../../system/text/text.js';
import { type CheckResult, warning } from './finding.js';

const CODE_OR_DATA = /\.(pp|ya?ml)$/;
const NEVER_APPLIED = /(^|\/)(spec|examples|tests)\//;

/** The places, as `file:line`, of the collectors and of the sources that only a server has. */
function search(dir: string, mounts: readonly string[]): { collectors: string[]; sources: string[] } {
  const collectors: string[] = [];
  const sources: string[] = [];
  walk(dir, (path, stats, file) => {
    if (!stats.isFile() || !CODE_OR_DATA.test(path) || NEVER_APPLIED.test(path)) return;
    for (const [index, line] of readFileSync(file, 'utf8').split('\n').entries()) {
      const code = line.replace(/(^|\s)#.*/, '');
      if (path.endsWith('.pp') && code.includes('<<|')) collectors.push(`${path}:${index + 1}`);
      if (needsServer(code, mounts)) sources.push(`${path}:${index + 1}`);
    }
  });
  return { collectors, sources };
}

/** Has something to say only if there is a fault. */
export function checkCode(puppet: Puppet, dir: string, settings: Settings): CheckResult[] {
  const { conf, paths } = puppet;
  const config = withFolders(confValue(conf, 'fileserverconfig') ?? join(paths.confdir, 'fileserver.conf'), paths);
  const { collectors, sources } = search(dir, mountsIn(textOf(config)));
  const found: CheckResult[] = [];
  if (collectors.length > 0 && lacksCollectorSource(puppet, settings)) {
    const message = `The code collects exported resources, and has no source for them: ${someOf(collectors, 5)}.`;
    found.push(warning(message, WAYS_TO_COLLECT));
  }
  if (sources.length > 0) {
    const message = `The code takes files from a Puppet server, or from a mount that ${config} lacks`;
    found.push(warning(`${message}: ${someOf(sources, 5)}.`, MOUNT_ADVICE));
  }
  return found;
}
