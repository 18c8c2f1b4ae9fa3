import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { nodeDescription } from '../../../contract/node.js';
import { Failure, reasonOf, usage } from '../../../system/failure.js';
import { ensureDir, MAX_NAME_LENGTH } from '../../../system/files/files.js';
import { keyOf } from '../../../system/hash.js';
import { writeJson } from '../../../system/text/json.js';
import { withNotes } from '../result.js';
import type { HostJob } from '../visit.js';
import { statusOf } from './host-status.js';

const ORDINARY_NAME = /^[a-z0-9_][a-z0-9_.@-]*$/;

/** A certname as the name of a file. One that is unusual keeps what is safe of it, and a hash that tells it apart. */
export function fileNameOf(certname: string): string {
  if (ORDINARY_NAME.test(certname) && `${certname}.json`.length <= MAX_NAME_LENGTH) return `${certname}.json`;
  const readable = certname.toLowerCase().replace(/[^a-z0-9.-]+|^[.-]/g, '_');
  return `${readable.slice(0, 100)}+${keyOf(certname)}.json`;
}

function makeFolder(out: string): void {
  try {
    accessSync(ensureDir(out), constants.W_OK | constants.X_OK);
  } catch (error) {
    throw usage(`--out: cannot write into ${out}: ${reasonOf(error)}.`, 'Give a folder of your own.');
  }
}

/** Of two hosts with one certname, the second would silently replace the first. So it fails, and the first is named. */
function claim(owners: Map<string, string>, certname: string, host: string): void {
  const owner = owners.get(certname) ?? host;
  owners.set(certname, owner);
  if (owner === host) return;
  throw new Failure('settings', `It has the same certname as ${owner}, whose facts were saved: ${certname}`, {
    hint: 'If the two are one machine, list it once. Otherwise give each a certname of its own.',
  });
}

/** The job of `fleet facts`. Each file is written as its host answers, and only its owner may read it. */
export function factsJob(out: string): HostJob {
  makeFolder(out);
  const owners = new Map<string, string>();
  return async (session) => {
    await statusOf(session);
    session.io.emit('step', 'gathering facts');
    const node = await session.ask(['facts'], nodeDescription);
    const { certname } = node;
    claim(owners, certname, session.name);
    const file = join(out, fileNameOf(certname));
    writeJson(file, node, 0o600);
    const bare =
      node.environment === null ? 'It has no repository set, so the facts of your modules are missing.' : undefined;
    return withNotes({ outcome: 'saved', run: null, error: null, certname, file }, bare);
  };
}
