import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { QuickMachine } from '../support/quick.js';

test.each(['run canary', 'run --noop canary'])('"papply %s" is told of --branch', async (line) => {
  expect(await new QuickMachine().papply(line)).toMatchObject({
    code: 64,
    stderr: 'Error: "papply run" takes no argument "canary".\nTo choose a branch, write --branch canary.\n',
  });
});

test('a flag or variable that takes a path refuses a URL by name, and shows no password', async () => {
  const machine = new QuickMachine();
  const url = 'https://ann:s3cret@files.example.com/one';
  const lines = ['snippet cloud-init --token-file', 'fleet facts web1 --out', 'fleet status --html', 'run --config'];
  for (const line of lines) {
    const stderr = expect.stringContaining(`${line.split(' ').at(-1)} takes a path, and not a URL.`);
    expect(await machine.papply(`${line} ${url}`)).toMatchObject({ code: 64, stderr });
  }
  for (const name of ['PAPPLY_CONFIG', 'PAPPLY_CA_FILE']) {
    const { code, stderr } = await machine.papply('fetch', { [name]: url });
    expect([code, stderr]).toEqual([64, expect.stringMatching(new RegExp(`^(?!.*s3cret)Error: ${name}.* URL`, 's'))]);
  }
});

test('help is no error, and a command that does not exist is one, in JSON too', async () => {
  const machine = new QuickMachine();
  expect(await machine.papply('fleet run -h')).toMatchObject({ code: 0, stdout: expect.stringContaining('Most used') });
  expect((await machine.papply('run --help')).stdout).toMatch(/^(.*\n){10,22}.*: papply run --help-all\n$/);
  expect((await machine.papply('run --help-all')).stdout).toContain('--ignore-window');
  expect(await machine.papply('stauts --json')).toMatchObject({
    code: 64,
    json: { exitCode: 64, error: { stage: 'settings', message: 'There is no command "stauts".' } },
  });
});

test('an error breaks between words on a terminal, and is one line in a pipe', async () => {
  const machine = new QuickMachine();
  const words = 'so many words '.repeat(9).trim();
  const { stdout } = spawnSync('script', ['-qec', 'stty cols 80; node "$PROGRAM" enable "$WORDS"', '/dev/null'], {
    env: { ...machine.env, PROGRAM: resolve('bin/run.js'), WORDS: words, NO_COLOR: '1' },
    encoding: 'utf8',
  });
  expect(stdout).not.toMatch(/.{81}/);
  expect(stdout.replaceAll('\r\n', ' ')).toContain(words);
  expect((await machine.papply(['enable', words])).stderr).toContain(words);
});

test('a command that lacks a store names the file that can hold one', async () => {
  const machine = new QuickMachine();
  for (const line of ['nodes accept --all', 'nodes update', 'fleet status', 'promote canary production', 'diff'])
    expect(await machine.papply(line), line).toMatchObject({
      code: 64,
      stderr: expect.stringContaining('operator.yaml'),
    });
});
