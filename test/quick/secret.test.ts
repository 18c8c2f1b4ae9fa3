// What admins do with secrets, in a checkout.
import { execFile, execFileSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { QuickList } from '../support/node-list.js';
import { QuickMachine } from '../support/quick.js';

const FILE = 'work/data/secrets.yaml';
const HIERA = 'version: 5\nhierarchy:\n  - { name: all, paths: [secrets.yaml, "roles/%{facts.role}.yaml"] }\n';

async function checkout(files = {}) {
  const machine = new QuickMachine();
  const list = new QuickList(machine);
  machine.push('master', { 'hiera.yaml': HIERA, ...files });
  await list.nodes('init --group db=db* --group web=web*');
  const options = { cwd: join(machine.home, 'work'), env: machine.env };
  execFileSync('git', ['clone', '-q', 'puppet.git', 'work'], { ...options, cwd: machine.home });
  const secret = (args, input: string | Buffer = '', env = {}, folder = '') =>
    new Promise<{ code; stdout; stderr }>((done) => {
      const words = [resolve('bin/run.js'), 'secret', ...args.split(' ')];
      const all = { cwd: join(options.cwd, folder), env: { ...machine.env, ...env } };
      execFile(process.execPath, words, all, (error, stdout, stderr) =>
        done({ code: error?.code ?? 0, stdout, stderr }),
      )
        .stdin.on('error', () => {})
        .end(input);
    });
  const ok = async (args, input?, env?) => {
    const { code, stdout, stderr } = await secret(args, input, env);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return { machine, list, secret, ok };
}

const withoutValues = (text) => text.replace(/ENC\[AGE,(\w+\.\d+),[^\]]+\]/g, '<$1>');

test('set needs no private key and keeps the rest of the file; get and edit give each byte back', async () => {
  const { machine, secret, ok } = await checkout({
    'data/secrets.yaml': '# Top\nshop::db:\n  user: shop # note\nz: 1\n',
  });
  const pem = 'BEGIN é\n\n  %{x}\nEND\n';
  const identity = machine.read('.config/papply/identity');
  machine.remove('.config/papply/identity');
  await Promise.all([ok('set shop::db.password --group db', 's3cret\n'), ok('set shop::db.password2 --group db', 'x')]);
  await ok('set tls.0 --group web --file data/roles/web.yaml', pem);
  expect(withoutValues(machine.read(FILE)).replace(/password2/g, 'password')).toBe(
    '# Top\nshop::db:\n  user: shop # note\n  password: <db.1>\n  password: <db.1>\nz: 1\n',
  );
  expect((await secret('get shop::db.password')).stderr).toMatch(
    /Cannot decrypt shop::db.password in data.*admin's key/s,
  );

  machine.write('.config/papply/identity', identity);
  expect(await ok('get shop::db')).toMatch(/^user: shop\n.*password: s3cret\n/s);
  expect(await ok('get tls.0')).toBe(pem);

  machine.write('editor', '#!/bin/sh\nstat -c %a "$2" >"$HOME/mode"; echo "$2" >"$HOME/path"; sed -i "$1" "$2"\n');
  const editor = (script) => ({ EDITOR: `${machine.home}/editor '${script}'` });
  const before = machine.read(FILE);
  expect(await ok('edit shop::db.password', '', editor('$a\\'))).toContain('is unchanged');
  expect((await secret('edit shop::db.password', '', editor('d'))).stderr).toContain('is empty');
  expect((await secret('edit shop::db.password', '', { EDITOR: 'false' })).stderr).toContain('nothing was changed');
  expect(machine.read(FILE)).toBe(before);
  await ok('edit tls.0', '', editor('s/END/FIN/'));
  expect(await ok('get tls.0')).toBe(pem.replace('END', 'FIN'));
  expect([machine.read('mode'), machine.exists(machine.read('path').trim())]).toEqual(['600\n', false]);
});

test('bad input is refused by name, and the file stays as it was', async () => {
  const { machine, secret, ok } = await checkout({ 'data/secrets.yaml': 'a: 1\n', 'data/bad.yaml': 'a: [\n' });
  const cases = [
    ['set pw --group bd', 'x', /no group "bd".*Did you mean "db"/s],
    ['set pw', 'x', /pw has no group yet.*db, web/s],
    ['set pw --group db', '\n', /value of pw is empty/],
    ['set pw --group db', Buffer.of(0xff), /not UTF-8 text.*Base64/s],
    ['set pw --group db', 'x'.repeat(300_000), /over the limit of 256 kB/],
    ['set pw hunter2 --group db', '', /^(?!.*hunter2).*cannot be an argument/s],
    ['set pw --group db --file data/bad.yaml', 'x', /data\/bad.yaml, line \d/],
    ['get a', '', /no secret a/],
  ] as const;
  const results = await Promise.all(cases.map(([args, input]) => secret(args, input)));
  for (const [index, [args, , message]] of cases.entries())
    expect([results[index].code > 0, results[index].stderr], args).toEqual([true, expect.stringMatching(message)]);
  expect([machine.read(FILE), readdirSync(join(machine.home, 'work/data'))]).toEqual([
    'a: 1\n',
    ['bad.yaml', 'secrets.yaml'],
  ]);
  expect((await secret('set pw --group db --file data/unread.yaml', 'x')).stderr).toContain('No level of hiera.yaml');
  await ok('set pw --group db --file data/secrets.yaml', 'x');
  expect(statSync(join(machine.home, FILE)).mode & 0o777).toBe(0o644);
  expect((await secret('set pw', 'y')).stderr).toMatch(/pw is in several files/);
});

test('a new secret goes beside the nearest hiera.yaml, and set says what would keep it from being used', async () => {
  const { machine, secret, ok } = await checkout();
  machine.remove('work/hiera.yaml');
  machine.write('work/puppet/hiera.yaml', `${HIERA}defaults: { datadir: hieradata }\n`);
  machine.write('work/puppet/hieradata/roles/db.yaml', 'pw: plain\n');
  expect((await secret('set other --group db', 'x')).stderr).toContain('No hiera.yaml is above data/secrets.yaml');
  expect(await secret('set pw --group db', 'x', {}, 'puppet')).toMatchObject({
    stdout: expect.stringContaining('in puppet/hieradata/secrets.yaml'),
    stderr: expect.stringContaining('pw also has a value in puppet/hieradata/roles/db.yaml'),
  });
  await ok('set a.b --group db --file new.json', 'x');
  expect(JSON.parse(machine.read('work/new.json')).a.b).toMatch(/^ENC\[AGE,db\.1,/);
});

test('remove names the passwords to change on every branch, and list marks them until they are set again', async () => {
  const { machine, list, secret, ok } = await checkout();
  await list.accept('db1');
  await ok('set db_pw --group db --file data/roles/db.yaml', 'one');
  await ok('set web_pw --group web', 'two');
  const files = {
    'data/roles/db.yaml': machine.read('work/data/roles/db.yaml'),
    'data/secrets.yaml': machine.read(FILE),
  };
  machine.push('master', files);
  const only = await list.encrypt('db', 'three');
  machine.push('canary', { ...files, 'new.yaml': `a: { b: "${only}" }`, 'bad.yaml': `a: [${only}\n"` });

  const removed = await list.try('remove db1 --yes --json');
  expect(removed.json.exposed).toEqual([
    { key: '(not valid YAML)', file: 'bad.yaml', group: 'db', branches: ['canary'] },
    { key: 'db_pw', file: 'data/roles/db.yaml', group: 'db', branches: ['canary', 'master'] },
    { key: 'a.b', file: 'new.yaml', group: 'db', branches: ['canary'] },
  ]);
  const exposed = async () =>
    Object.fromEntries(JSON.parse(await ok('list --json')).secrets.map((each) => [each.key, each.exposed]));
  expect(await exposed()).toEqual({ db_pw: true, web_pw: false });
  expect(await ok('get db_pw')).toBe('one');
  expect(await ok('set db_pw', 'four')).toContain('in data/roles/db.yaml, for the group db');
  expect(await exposed()).toEqual({ db_pw: false, web_pw: false });

  execFileSync('git', ['fetch', '-q'], { cwd: join(machine.home, 'work'), env: machine.env });
  machine.stopGit();
  expect(await ok('get db_pw')).toBe('four');
  expect((await secret('set db_pw', 'five')).stderr).toMatch(/Could not read/);
  machine.write(FILE, `pw: ${only.replace(/.{4}(.{4}\])$/, 'AAAA$1')}\n`);
  expect(await secret('list')).toMatchObject({ code: 1, stdout: expect.stringMatching(/^pw +db +damaged/m) });
  machine.write(FILE, `cut: ${only.slice(0, 60)}\nother: ${only.replace('db.1', 'dns.1')}\n`);
  expect(await secret('list')).toMatchObject({ code: 1, stdout: expect.stringMatching(/damaged.*no such group/s) });
});
