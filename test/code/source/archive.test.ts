import { chmodSync, mkdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { packFolder, receiveArchive, unpackArchive } from '../../../src/code/source/archive.js';
import { scanFolder, takeSnapshot } from '../../../src/code/source/snapshot.js';
import { scratchDir } from '../../support/scratch.js';

const io = { signal: new AbortController().signal, emit: () => {} };

test('a folder arrives as it was, whatever its names and links, or not at all', async () => {
  const dir = scratchDir();
  const names = ['@at', '-n', "it's $(a) `b`\n", 'é'.repeat(120), 'back\\slash', 'c:d', 'run'];
  for (const name of names) writeFileSync(join(dir, name), name);
  chmodSync(join(dir, 'run'), 0o700);
  mkdirSync(join(dir, 'empty'));
  const links = { absolute: '/etc/hosts', out: '../out', long: 'x/'.repeat(100) };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(dir, name));

  const { label, bytes } = await packFolder(dir, io);
  const into = join(scratchDir(), 'copy');
  await unpackArchive(await receiveArchive(JSON.stringify(label), Readable.from([bytes])), into);
  expect((await scanFolder({ dir: into }, io)).name).toBe(label.name);
  expect(readlinkSync(join(into, 'absolute'))).toBe('/etc/hosts');
  const cut = Readable.from([bytes.subarray(0, -1)]);
  await expect(receiveArchive(JSON.stringify(label), cut)).rejects.toThrow('Only part of the folder arrived');
});

test('a folder that changes while it is copied is copied again', async () => {
  const options = { dir: scratchDir() };
  writeFileSync(join(options.dir, 'old'), '');
  const first = await scanFolder(options, io);
  writeFileSync(join(options.dir, 'new'), 'late');
  const into = join(scratchDir(), 'copy');
  expect((await takeSnapshot(first, options, into, io)).name).not.toBe(first.name);
  expect(readFileSync(join(into, 'new'), 'utf8')).toBe('late');
});
