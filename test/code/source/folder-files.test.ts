import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readlinkSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyFiles, type FolderOptions, listFolder, MAX_BYTES } from '../../../src/code/source/folder-files.js';
import { scratchDir } from '../../support/scratch.js';

const IDENTITY = { GIT_AUTHOR_NAME: 'a', GIT_AUTHOR_EMAIL: 'a@b', GIT_COMMITTER_NAME: 'a', GIT_COMMITTER_EMAIL: 'a@b' };
const COMMIT = 'git init -q -b work && git add . && git commit -qm First';

function sh(dir: string, script: string): string {
  const put = 'put() { for f; do mkdir -p "$(dirname "$f")"; echo "$f" > "$f"; done; }';
  const env = { ...process.env, ...IDENTITY };
  return execFileSync('bash', ['-ec', `${put}\n${script}`], { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' });
}

function folder(script: string): string {
  const dir = scratchDir();
  sh(dir, script);
  return dir;
}

async function list(dir: string, options: FolderOptions = {}) {
  const warnings: string[] = [];
  const emit = (kind: string, text: string): unknown => kind === 'warning' && warnings.push(text);
  return { ...(await listFolder(dir, options, { signal: new AbortController().signal, emit })), warnings };
}

test('a working copy gives what a push would, and the modules that git ignores', async () => {
  const dir = folder(`
    printf '%s\\n' /vendor /extra /.vagrant '*.key' > .gitignore
    printf '%s\\n' 'moduledir "vendor"' 'mod "a/lib"' 'mod "extra", install_path: ""' > Puppetfile
    echo 'modulepath = site' > environment.conf
    put site/role/init.pp gone.pp swapped/passwd vendor/lib/init.pp vendor/lib/.git/HEAD extra/a.yaml .vagrant/id
    put site/role/secret.key; ${COMMIT}`);
  const ignoredModules = ['vendor/lib/init.pp', 'extra/a.yaml'];
  expect(await list(dir)).toMatchObject({ dirty: false, branch: 'work', subject: 'First', ignoredModules });
  sh(dir, 'rm -r gone.pp swapped; ln -s /etc swapped; put new.pp');
  const files = ['.gitignore', 'Puppetfile', 'environment.conf', 'new.pp', 'site/role/init.pp', 'swapped'];
  expect(await list(dir)).toMatchObject({ dirty: true, files, commit: sh(dir, 'git rev-parse HEAD').trim() });
  expect((await list(join(dir, 'site'))).files).toEqual(['role/init.pp']);
  expect(await list(join(dir, '.vagrant'))).toMatchObject({ files: ['id'], dirty: true });
});

test('a submodule is listed by its own rules, and an edit there counts', async () => {
  const module = folder(`put init.pp; echo junk > .gitignore; ${COMMIT}`);
  const dir = folder(`git init -q; git -c protocol.file.allow=always submodule -q add ${module} m; put m/junk
    git commit -qm First`);
  expect(await list(dir)).toMatchObject({ dirty: false, files: ['.gitmodules', 'm/.gitignore', 'm/init.pp'] });
  sh(dir, 'echo more >> m/init.pp');
  expect((await list(dir)).dirty).toBe(true);
  sh(dir, 'git submodule -q deinit -f m');
  expect(await list(dir)).toMatchObject({ dirty: true, warnings: [expect.stringContaining('not checked out: m')] });
});

test("the checkout's index is not written, its programs are not run, and a hidden edit counts", async () => {
  const ran = join(scratchDir(), 'ran');
  const dir = folder(`put a.pp; echo '* filter=x' > .gitattributes; ${COMMIT}; touch -d yesterday a.pp
    git config filter.x.clean 'touch ${ran}; cat'; git config filter.x.required true
    git config core.fsmonitor 'touch ${ran}'`);
  const before = lstatSync(join(dir, '.git/index')).ctimeMs;
  expect((await list(dir)).dirty).toBe(false);
  expect([existsSync(ran), lstatSync(join(dir, '.git/index')).ctimeMs]).toEqual([false, before]);
  sh(dir, 'git update-index --assume-unchanged a.pp; echo more >> a.pp');
  expect((await list(dir)).dirty).toBe(true);
});

test('a plain folder is copied with the modes of a checkout', async () => {
  const dir = folder('umask 077; put a/run a/text state/x; chmod u+xs a/run; mkdir empty; mkfifo pipe');
  symlinkSync('../nowhere', join(dir, 'link'));
  const { root, files, warnings, commit } = await list(dir, { leaveOut: [join(dir, 'state')] });
  expect([files, commit]).toEqual([['a/run', 'a/text', 'empty', 'link'], undefined]);
  expect(warnings).toEqual(['Sockets, pipes and devices are left out: pipe.']);
  const into = join(scratchDir(), 'copy');
  copyFiles(root, files, into);
  const modes = ['a', 'a/run', 'a/text', 'empty'].map((path) =>
    (lstatSync(join(into, path)).mode & 0o7777).toString(8),
  );
  expect([modes, readlinkSync(join(into, 'link'))]).toEqual([['755', '755', '644', '755'], '../nowhere']);
});

test('what cannot be a snapshot is refused by name', async () => {
  const dir = folder('put big');
  await expect(list(join(dir, 'none'))).rejects.toThrow(/none does not exist/);
  await expect(list(join(dir, 'none'))).rejects.toMatchObject({ kind: 'no-such-code' });
  await expect(list(join(dir, 'big'))).rejects.toThrow(/big is not a folder/);
  await expect(list('/')).rejects.toThrow(/too much for a snapshot/);
  truncateSync(join(dir, 'big'), MAX_BYTES + 1);
  await expect(list(dir)).rejects.toThrow(/more than 1 GB/);
  mkdirSync(join(dir, 'odd'));
  writeFileSync(Buffer.from(`${dir}/odd/caf\xe9`, 'latin1'), '');
  await expect(list(join(dir, 'odd'))).rejects.toThrow(/caf. is not UTF-8/);
});
