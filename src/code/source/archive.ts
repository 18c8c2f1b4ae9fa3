import { realpathSync, symlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { ReadEntry } from 'tar';
import { archiveLabel, type FolderArchive } from '../../contract/folder.js';
import { leadsOut } from '../../puppet/environment-conf.js';
import { withScratch } from '../../state/scratch.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { ensureDir, MEGABYTE } from '../../system/files/files.js';
import { listTree } from '../../system/files/tree.js';
import { sha256 } from '../../system/hash.js';
import { parseJson } from '../../system/text/json.js';
import { plural, someOf } from '../../system/text/text.js';
import { refusePointers } from '../git/lfs.js';
import { missingModules, parsePuppetfile, readPuppetfile } from '../release/puppetfile.js';
import { refusePrivateFiles } from './private-files.js';
import { scanFolder, takeSnapshot } from './snapshot.js';

/** Both ends hold the archive in memory, so that no kill can leave it behind. */
const MAX_MEGABYTES = 100;

export const INSTALL_FIRST = 'run "r10k puppetfile install" in the folder first';
export const PULL_FIRST = 'Run "git lfs pull" in the folder.';

async function compress(copy: string, dir: string): Promise<Buffer> {
  const { create } = await import('tar');
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of create({ cwd: copy, gzip: true, portable: true, strict: true }, ['.'])) {
    chunks.push(chunk);
    size += chunk.length;
    if (size <= MAX_MEGABYTES * MEGABYTE) continue;
    throw new Failure('release', `${dir} is over ${MAX_MEGABYTES} MB even when packed, which is too much to send.`, {
      hint: 'Have git ignore what is not part of the code, or push the change and use --branch.',
    });
  }
  return Buffer.concat(chunks);
}

/** Takes a snapshot of a folder, for hosts that have no other way to it. */
export async function packFolder(dir: string, io: Io): Promise<FolderArchive> {
  io.emit('step', `Packing ${dir}`);
  const options = { dir, anySubdir: true };
  const first = await scanFolder(options, io);
  return withScratch(io.emit, async (scratch) => {
    const copy = join(scratch, 'copy');
    const scan = await takeSnapshot(first, { ...options, leaveOut: [scratch] }, copy, io);
    const { name, subject, folder, files } = scan;
    await refusePrivateFiles(scan, copy, io);
    refusePointers(listTree(copy), PULL_FIRST);
    const missing = missingModules(parsePuppetfile(readPuppetfile(copy)), copy);
    if (missing.length > 0) {
      const lack = `The folder lacks ${someOf(missing, 5)}, so each host will run r10k.`;
      io.emit('notice', `${lack}\nTo send the modules instead, ${INSTALL_FIRST}.`);
    }
    const bytes = await compress(copy, dir);
    io.emit('done', `Packed ${dir}: ${plural(files.length, 'file')}, ${Math.ceil(bytes.length / 1024)} kB`);
    const path = `${hostname().split('.')[0]}:${dir}`;
    return { label: { name, subject, folder: { ...folder, path }, sha256: sha256(bytes) }, bytes };
  });
}

/** The host's side. An archive that a dropped connection has cut short starts no run. */
export async function receiveArchive(labelText: string, input: NodeJS.ReadableStream): Promise<FolderArchive> {
  const label = parseJson(labelText, archiveLabel);
  const bytes = label && (await buffer(input));
  if (label && bytes && sha256(bytes) === label.sha256) return { label, bytes };
  throw new Failure('fetch', 'Only part of the folder arrived.', {
    hint: "Try again, and check that nothing in the host's login scripts reads from stdin.",
  });
}

export async function unpackArchive({ bytes }: FolderArchive, into: string): Promise<void> {
  const { extract } = await import('tar');
  const cwd = realpathSync(ensureDir(into, 0o755));
  // tar would refuse or rewrite a symlink that leads out, which a commit may have. Made last, none is written through.
  const links: ReadEntry[] = [];
  const filter = (_: string, entry: unknown): boolean => {
    const isLink = (entry as ReadEntry).type === 'SymbolicLink';
    if (isLink) links.push(entry as ReadEntry);
    return !isLink;
  };
  await new Promise((resolve, reject) => {
    const modes = { chmod: true, processUmask: 0o022, preserveOwner: false, noMtime: true };
    extract({ cwd, filter, strict: true, ...modes })
      .on('error', reject)
      .on('close', resolve)
      .end(bytes);
  });
  for (const { path, linkpath = '' } of links) {
    const link = join(cwd, path);
    if (leadsOut(cwd, realpathSync(dirname(link)))) throw new Error(`${path} lies outside the folder that was sent.`);
    symlinkSync(linkpath, link);
  }
}
