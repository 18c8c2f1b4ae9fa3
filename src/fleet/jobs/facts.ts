import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import { type NodeDescription, nodeDescription } from '../../contract/node.js';
import { EXIT, Failure, messageOf, usage } from '../../system/failure.js';
import { ensureDir, LONGEST_NAME } from '../../system/files.js';
import { keyOf } from '../../system/hash.js';
import { writeJson } from '../../system/json.js';
import { withNotes } from '../result.js';
import type { Session } from '../session.js';
import type { HostJob } from '../visit.js';

const ORDINARY_NAME = /^[a-z0-9_][a-z0-9_.@-]*$/;

/** A certname as the name of a file. One that is unusual keeps what is safe of it, and a hash that tells it apart. */
export function fileNameOf(certname: string): string {
  if (ORDINARY_NAME.test(certname) && `${certname}.json`.length <= LONGEST_NAME) return `${certname}.json`;
  const readable = certname.toLowerCase().replace(/[^a-z0-9.-]+|^[.-]/g, '_');
  return `${readable.slice(0, 100)}+${keyOf(certname)}.json`;
}

async function factsOf(session: Session): Promise<NodeDescription> {
  session.io.emit('step', 'gathering facts');
  return session.ask(['facts'], nodeDescription).catch((error: unknown) => {
    if (!(error instanceof Failure && error.exitCode === EXIT.usage && error.message.includes('no command "facts"')))
      throw error;
    throw new Failure('settings', 'Its papply is too old: 1.0.0 has no "facts" command.', {
      hint: 'Upgrade it. Until then, save what "puppet facts find" prints there as CERTNAME.json.',
    });
  });
}

function makeFolder(out: string): void {
  try {
    accessSync(ensureDir(out), constants.W_OK | constants.X_OK);
  } catch (error) {
    throw usage(`--out: cannot write into ${out}: ${messageOf(error)}`, 'Give a folder of your own.');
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
    const node = await factsOf(session);
    const { certname } = node;
    claim(owners, certname, session.name);
    const file = join(out, fileNameOf(certname));
    writeJson(file, node, 0o600);
    const bare =
      node.environment === null ? 'It has no repository set, so the facts of your modules are missing.' : undefined;
    return withNotes({ outcome: 'saved', run: null, error: null, certname, file }, bare);
  };
}
