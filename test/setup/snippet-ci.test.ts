import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { settingOf } from '../../src/setup/schedule/job.js';
import { snippet } from '../../src/setup/snippet/snippet.js';
import { scratchDir } from '../support/scratch.js';

const STORE = '--check-in=https://ops.example.com/check-ins/';
const FROM = { from: `https://example.com/papply.tar.gz#sha256=${'a'.repeat(64)}` };
const pem = (label, body) => `-----BEGIN ${label}-----\r\n${body}\r\n-----END ${label}-----\r\n`;

async function made(kind, flags, options = FROM, fromVariables = []) {
  const typed = Object.fromEntries(flags.map((flag) => [settingOf(flag), true]));
  const job = { flags: [...flags, ...fromVariables], passthrough: [] };
  return (await snippet(kind, { job, options: { ...typed, ...options } })).text;
}

function caFlag(content) {
  const file = join(scratchDir(), 'ca.pem');
  writeFileSync(file, content);
  return `--ca-file=${file}`;
}

describe.each(['gitlab-ci', 'github-actions'])('%s', (kind) => {
  const jobsWith = async (...args) => {
    const file = parse(await made(kind, ...args));
    return ['papply-diff', 'papply-promote'].map((name) => JSON.stringify((file.jobs ?? file)[name]));
  };

  test.each([
    [[], FROM, 'need the store'],
    [[STORE], {}, 'A CI job needs papply from somewhere'],
    [[STORE], { ...FROM, program: '/usr/bin/papply' }, 'both say where papply comes from'],
    [[STORE], { from: 'https://example.com/papply.tar.gz' }, '#sha256='],
    [[STORE], { ...FROM, schedule: 'cron' }, `--schedule does not apply to the ${kind} snippet`],
    [[STORE, '--noop'], FROM, `--noop does not apply to the ${kind} snippet`],
    [[STORE, '--config=/site.yaml'], FROM, '--config does not apply'],
    [[STORE, '--check-in-token-file=/login'], FROM, '--check-in-token-file does not apply'],
    [['--check-in=/srv/check-ins'], FROM, 'does not have the folder'],
    [['--check-in=https://ann:hunter2@ops.example.com/'], FROM, 'holds a secret'],
    [[STORE, '--enc=https://ann:hunter2@enc.example.com/{certname}'], FROM, 'holds a secret'],
    [[STORE, '--fact=a=b\nimage: other'], FROM, 'line break'],
  ])('refuses %j with %j', async (flags, options, reason) => {
    await expect(made(kind, flags, options)).rejects.toThrow(reason);
  });

  test("a variable of the operator's that means nothing to it is left out", async () => {
    expect(await made(kind, [STORE], FROM, ['--check-in-token-file=/home/ann/login'])).not.toContain('/home/ann');
  });

  test('each job gets only its own flags and secrets', async () => {
    const [diff, promote] = await jobsWith([STORE, '--subdir=puppet']);
    expect(diff).toMatch(/--facts nodes\/.*--subdir=puppet/);
    expect(diff).not.toMatch(/LOGIN|PROMOTE_|NOTIFY/);
    expect(promote).not.toContain('--subdir');

    const withList = await jobsWith([STORE, '--nodes=list']);
    for (const job of withList) expect(job).toMatch(/PAPPLY_READER_LOGIN.*--nodes=list/);
    expect(withList[0]).not.toMatch(/PROMOTE_|NOTIFY/);
  });

  test('of a CA file, only a few certificates go into the text', async () => {
    const text = await made(kind, [STORE, caFlag(pem('PRIVATE KEY', 'c2VjcmV0') + pem('CERTIFICATE', 'cHVibGlj'))]);
    expect(text).toContain('cHVibGlj\n');
    expect(text).not.toContain('c2VjcmV0');
    await expect(made(kind, [STORE, caFlag('none')])).rejects.toThrow('has 0 certificates');
    await expect(made(kind, [STORE, caFlag(pem('CERTIFICATE', 'AA').repeat(9))])).rejects.toThrow('has 9');
  });
});

test('a value that GitHub would evaluate is refused', async () => {
  await expect(made('github-actions', [STORE, `--fact=a=\${{ github.token }}`])).rejects.toThrow('for an expression');
});
