import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { listFolder } from '../../../src/code/source/folder-files.js';
import { staleModules } from '../../../src/code/source/stale-modules.js';
import { scratchDir } from '../../support/scratch.js';

const io = { signal: new AbortController().signal, emit: () => {} };

const PUPPETFILE = `
mod 'site/same', '1.0.0'
mod 'site/bumped', '2.0.0'
mod 'site/newest', :latest
mod 'site/absent', '2.0.0'
mod 'tagged', git: 'url', tag: 'v2'
mod 'older', :git => 'url', :tag => 'v1'
mod 'unfetched', git: 'url', commit: '0123456789'
mod 'following', git: 'url', ref: 'next'`;

test('an installed module that the Puppetfile wants at another version is named', async () => {
  const dir = scratchDir();
  const script = `git init -q; echo /modules >.gitignore; cat >Puppetfile; mkdir modules; cd modules
    for name in same bumped newest; do mkdir $name; echo '{"version": "1.0.0"}' >$name/metadata.json; done
    git init -q tagged; touch tagged/file
    commit() { git -C tagged -c user.name=a -c user.email=a@b commit -q --allow-empty -m $1; git -C tagged tag $1; }
    commit v1; commit v2; git -C tagged update-ref refs/remotes/origin/next v2
    for name in older unfetched following; do cp -r tagged $name; done`;
  execFileSync('sh', ['-ec', script], { cwd: dir, input: PUPPETFILE });
  const stale = await staleModules(await listFolder(dir, {}, io), io);
  expect(stale).toEqual(['modules/bumped', 'modules/older', 'modules/unfetched']);
});
