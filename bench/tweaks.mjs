// Inside the box: what each of the launcher's tweaks saves. The launcher runs once with all of them, and once without each.
// All those runs share one core at the same time, so that whatever slows one slows the rest.
import { execFile, execSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { importSource } from '../scripts/import-source.mjs';
import { generate } from './control-repo.mjs';
import '../test/support/require-box.mjs';

const { LAUNCHER, HEAP } = await importSource("export * from './src/puppet/launch.ts'");
const rounds = Number(process.env.ROUNDS || 3);
const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
const sh = (script) => execSync(script, { env, shell: '/bin/bash', encoding: 'utf8' }).trim();
const CODE = '/srv/environments/master';

function setUp(site) {
  sh(`test/support/site.sh; rm -rf /usr/share/puppet/modules; mkdir -p ${CODE} /srv/bytecode`);
  if (site === 'real') sh(`test/support/real-site-machine.sh; cp -r .cache/real-site/. ${CODE}`);
  else
    generate(
      CODE,
      { profiles: 600, padding: 0, commits: 1, branches: 0 },
      { ...env, GIT_CONFIG_GLOBAL: '/srv/site/gitconfig' },
    );
}

/** The seconds of CPU that Puppet and its commands take. */
async function measure({ launcher = LAUNCHER, heap = HEAP, bytecode = '/srv/bytecode' }, index) {
  const dir = `/srv/run${index}`;
  mkdirSync(dir, { recursive: true });
  writeFileSync(`${dir}/launcher.rb`, launcher);
  const timed = [
    '/usr/bin/time',
    '-o',
    `${dir}/time`,
    '-f',
    '%U %S',
    'ruby',
    `${dir}/launcher.rb`,
    bytecode,
    '/usr/bin/puppet',
  ];
  const running = promisify(execFile)('taskset', ['-c', '0', ...timed], { env: { ...env, ...heap } });
  const paths = ['--vardir', dir, '--publicdir', dir, '--environmentpath', '/srv/environments'];
  running.child.stdin.end(
    JSON.stringify(['apply', ...paths, '--environment', 'master', '--reports', 'none', `${CODE}/manifests`]),
  );
  await running;
  const [user, system] = readFileSync(`${dir}/time`, 'utf8').split(' ').map(Number);
  return user + system;
}

const tweaks = [...LAUNCHER.matchAll(/^# (.*)\n(?:#.*\n)*(?:.* do .*\n)? *Papply::Patch\.speed do\n/gm)];
const omissions = [
  { name: 'the bytecode', bytecode: '' },
  { name: 'the heap', heap: {} },
  ...tweaks.map(([start, comment]) => ({
    name: `${comment.slice(0, 50)}…`,
    launcher: LAUNCHER.replace(start, () => `${start}expect false\n`),
  })),
];

// The first two are alike, and so show the noise.
const variants = [
  ...['nothing', 'nothing'].map((name) => ({ name })),
  ...omissions.filter(({ name }) => name.match(process.env.ONLY ?? '')),
];

setUp(process.argv[2]);
// The first run makes the changes, and leaves the state that each of the others starts from.
await measure({}, 0);
for (let index = 1; index < variants.length; index++) sh(`cp -a /srv/run0 /srv/run${index}`);
const samples = [];
for (let round = 0; round < rounds; round++) samples.push(await Promise.all(variants.map(measure)));
const total = (index) => samples.reduce((sum, sample) => sum + sample[index], 0);
console.log(`\nPuppet ${sh('puppet --version')}, the ${process.argv[2]} site; mean of ${rounds}.\n`);
console.log('| left out | CPU | more |\n|---|--:|--:|');
for (const [index, { name }] of variants.entries())
  console.log(
    `| ${name} | ${(total(index) / rounds).toFixed(2)} s | ${((total(index) / total(0) - 1) * 100).toFixed(1)}% |`,
  );
