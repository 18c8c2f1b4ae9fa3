import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkOut } from '../../../src/code/git/checkout.js';
import { contentHash, fingerprint } from '../../../src/code/release/fingerprint.js';
import { checkOutRelease, findSpare, keepAsSpare, listAgain } from '../../../src/code/release/spare.js';
import { pathsIn } from '../../../src/state/paths.js';
import { listTree } from '../../../src/system/files/tree.js';
import { scratchDir } from '../../support/scratch.js';

const io = { emit() {}, signal: new AbortController().signal };

const FIRST = `mkdir -p same dir-to-file dir-to-link gone/deep lib/__pycache__ 'ünï code'
  for file in same/file same/other edited to-run file-to-dir file-to-link dir-to-file/a dir-to-link/a gone/deep/a \\
    lib/__pycache__/tracked 'ünï code/*' notes.txt run.bat; do echo "$file" >"$file"; done
  : >empty; echo '$Id$' >id.c; ln -s same link-to-dir; ln -s same/file link; echo '*.log' >.gitignore`;
const CHANGES = `echo EDITED >edited; chmod +x to-run; rm -r gone file-to-* dir-to-* link-to-dir; mkdir file-to-dir link-to-dir new
  echo a | tee file-to-dir/a dir-to-file link-to-dir/file new/a; ln -s same dir-to-link; ln -s edited file-to-link`;
const ATTRIBUTES = String.raw`printf '* text=auto\n*.bat eol=crlf\n*.c ident\n*.txt filter=upper\n' >.gitattributes`;
const SUBMODULE = `mkdir sub; git update-index --add --cacheinfo 160000,${'1'.repeat(40)},sub`;

/** All that a program could tell of a checkout, but for its times. The first git would mend a stale index. */
const DESCRIBE = String.raw`find . -path ./.git -prune -o -printf '%p %y %m %U %G %n %l\n' | sort
  find . -path ./.git -prune -o -type f -exec cksum {} + | sort
  git diff-index --name-only HEAD; git ls-files -sv; git status --ignored; git branch; git log --oneline; git fsck
  git cat-file --batch-check --batch-all-objects
  ls .git; cat .git/FETCH_HEAD`;

interface Case {
  /** Shell commands that make the old commit, and then the new one. */
  before?: string;
  after?: string;
  /** Run in the old release: before its fingerprint is taken, and after. */
  built?: string;
  later?: string;
  /** Run above the spare, once that has been checked. */
  meanwhile?: string;
  format?: string;
}

const known = (entries): string[] => entries.filter(({ blob }) => blob).map(({ path }) => path);

/** Checks out the new commit from the old one's tree, and requires it to be as a fresh checkout is. */
async function reuse({
  before = ':',
  after = CHANGES,
  built = ':',
  later = ':',
  meanwhile = ':',
  format = 'sha1',
}: Case) {
  const home = scratchDir();
  vi.stubEnv('GIT_CONFIG_GLOBAL', `${home}/gitconfig`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const sh = (dir: string, script: string): string =>
    execFileSync('sh', ['-ec', script], { cwd: `${home}/${dir}`, encoding: 'latin1', stdio: 'pipe' }).trim();
  const commitWith = (script: string): string =>
    sh('work', `{ ${script}\n} >&2; git add -Af; git commit -qm Next --allow-empty; git rev-parse HEAD`);
  sh(
    '.',
    String.raw`printf '[user]\nname=A\nemail=a@example.test\n[filter "upper"]\nsmudge=tr a-z A-Z\nclean=tr A-Z a-z\n' >gitconfig
    git init -q --object-format=${format} work; mkdir outside; echo same/file >outside/file`,
  );
  const paths = pathsIn({ stateDir: home, runDir: home });
  const source = `${home}/work/.git`;
  mkdirSync(paths.releases);

  await checkOut({ source, commit: commitWith(`${FIRST}\n${before}`), dir: `${home}/old` }, io);
  sh('old', `find . -exec touch -h -t 200001010000 {} +; ${built}`);
  const made = fingerprint(listTree(`${home}/old`));
  sh('old', later);
  const outside = (): string => sh('outside', String.raw`find . -printf '%p %m %s %T@\n'`);
  const untouched = outside();
  keepAsSpare(`${home}/old`, made, paths);

  const commit = commitWith(after);
  const spare = await findSpare(paths);
  sh('cache/spare', meanwhile);
  const entries = await checkOutRelease({ source, commit, dir: `${home}/new-one` }, spare, { paths, io });
  await checkOut({ source, commit, dir: `${home}/fresh` }, io);
  expect(sh('new-one', DESCRIBE)).toBe(sh('fresh', DESCRIBE));
  expect(sh('new-one', 'find . -mmin +60')).toBe('');
  expect(outside()).toBe(untouched);
  expect(sh('.', 'find releases cache -mindepth 2 -o -name "*.tmp"')).toBe('');
  const fresh = contentHash(listTree(`${home}/fresh`), format);
  expect(contentHash(entries ?? listTree(`${home}/new-one`), format)).toBe(fresh);
  return { entries, dir: `${home}/new-one`, kept: entries && known(entries) };
}

const UNCHANGED = ['.gitignore', 'empty', 'id.c', 'notes.txt', 'run.bat', 'same/file', 'same/other', 'ünï code/*'];
const without = (...paths: string[]): string[] => UNCHANGED.filter((path) => !paths.includes(path));
const CONVERTED = ['id.c', 'notes.txt', 'run.bat'];

test.each<[string, Case, string[]]>([
  ['files that were edited, removed or made another kind', {}, UNCHANGED],
  ['SHA-256', { format: 'sha256' }, UNCHANGED],
  [
    "modules, ignored files, empty folders, Python's caches and other repositories",
    {
      built:
        'mkdir -p modules/a/.git same/empty; touch modules/a/init.pp same/a.log; ln -s ../outside out; mkfifo pipe',
      later: 'mkdir same/.git same/__pycache__; touch same/__pycache__/a.pyc; echo edited >lib/__pycache__/tracked',
    },
    UNCHANGED,
  ],
  [
    'a .git that was tampered with',
    { later: 'git update-index --skip-worktree edited; git rm -q --cached gone/deep/a; git branch mine' },
    UNCHANGED,
  ],
  [
    'a mode, a size, a hard link and a symlink that the fingerprint allows',
    { built: 'chmod 600 id.c; echo more >>run.bat; ln -f ../outside/file same/file; ln -sf ../outside/file notes.txt' },
    without('same/file', ...CONVERTED),
  ],
  [
    'a folder that became a symlink out',
    { built: 'rm -r same; ln -s ../outside same' },
    without('same/file', 'same/other'),
  ],
  ['attributes that are new', { after: `${CHANGES}; git add -A; ${ATTRIBUTES}` }, without(...CONVERTED)],
  ['attributes that stay', { before: ATTRIBUTES }, ['.gitattributes', ...without(...CONVERTED)]],
  [
    'CRLF that is no longer asked for',
    { before: "echo '*.bat eol=crlf' >.gitattributes", after: `${CHANGES}; echo '* text' >.gitattributes` },
    without('run.bat'),
  ],
  ['a submodule that was filled in', { before: SUBMODULE, built: 'git init -q sub; touch sub/a' }, UNCHANGED],
])('a checkout from the spare is as a fresh one, with %s', async (_, what, kept) => {
  expect((await reuse(what)).kept).toEqual(kept);
});

test.each<[string, Case]>([
  ['an edit with the same size and time', { later: 'echo SAME/FILE >same/file; touch -t 200001010000 same/file' }],
  ['such an edit that the fingerprint allows', { built: 'echo SAME/FILE >same/file' }],
  ['a file that was added by hand', { later: 'touch same/mine' }],
  ['one that was added during the fetch', { meanwhile: 'cd *; touch same/mine' }],
  ['a kill half way', { later: 'touch same/file; rm -r gone' }],
  ['a folder with another mode', { built: 'chmod 700 same' }],
  ['a filter that has gone', { before: ATTRIBUTES, after: 'rm .gitattributes' }],
  ['a new core.eol', { before: "echo '* text' >.gitattributes", later: 'git config --global core.eol crlf' }],
  ['a name that is not UTF-8', { before: String.raw`touch "$(printf 'caf\351')"` }],
  ['a .git that has gone', { later: 'rm -rf .git' }],
  ['a release that was moved, and linked back', { later: 'cd ..; mv old outside/old; ln -s "$PWD/outside/old" old' }],
])('the spare is not used after %s', async (_, what) => {
  expect((await reuse(what)).entries).toBeUndefined();
});

test('a file that r10k writes over is no longer known by its name in git', async () => {
  const { dir, entries } = await reuse({});
  writeFileSync(`${dir}/same/file`, 'SAME/FILE\n');
  expect(known(listAgain(dir, entries))).toEqual(without('same/file'));
});
