import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findCommand } from '../../src/cli/argv.js';
import { describeCli, TASKS } from '../../src/cli/help/describe.js';
import { helpText } from '../../src/cli/help/text.js';

const read = (file) => JSON.parse(readFileSync(file, 'utf8'));
const manifest = read('oclif.manifest.json').commands;
const cli = describeCli(Object.values(manifest), read('package.json'));
const TOPICS = Object.keys(read('package.json').oclif.topics);
const names = cli.commands.map(({ name }) => name);

test('every command is in one task, and leads with a few of its own flags', () => {
  const listed = Object.values(TASKS).flatMap((commands) => Object.entries(commands));
  expect(listed.map(([name]) => name).sort()).toEqual([...names, ...TOPICS].sort());
  for (const [name, leading] of listed.filter(([each]) => !TOPICS.includes(each))) {
    expect(Object.keys(manifest[name.replace(' ', ':')].flags), name).toEqual(expect.arrayContaining(leading));
    expect(leading.length).toBeLessThan(8);
  }
});

test('no line of help passes 80 columns', () => {
  for (const subject of ['', ...TOPICS, ...names])
    for (const all of [false, true]) expect(helpText(cli, subject, { all })).not.toMatch(/^.{81,}/m);
});

const flagsIn = (text) => [...text.matchAll(/^ {2}(?:-\w, )?--(?:\[no-\])?([\w-]+)/gm)].map(([, name]) => name);

test("a command's help fits on a screen with the prompt, and ends with how to see what it leaves out", () => {
  const mostUsed = Object.assign({}, ...Object.values(TASKS));
  for (const name of names) {
    const text = helpText(cli, name);
    const lines = text.split('\n');
    expect.soft(lines.length, name).toBeLessThan(24);
    expect(text).toMatch(/^Examples\n {2}papply /m);
    if (text === helpText(cli, name, { all: true })) continue;
    expect(flagsIn(text)).toEqual(mostUsed[name]);
    expect(lines.at(-1)).toBe(`For every flag and example: papply ${name} --help-all`);
  }
  expect(helpText(cli, 'init')).not.toContain('--help-all');
});

test('a list of commands has one line for each, and fits on a screen', () => {
  for (const topic of ['', ...TOPICS]) {
    const lines = helpText(cli, topic).split('\n');
    expect(lines.length).toBeLessThanOrEqual(40);
    expect(lines.filter((line) => line.startsWith('   '))).toEqual([]);
  }
  for (const name of names) {
    const [word, topic = ''] = name.split(' ').reverse();
    expect(helpText(cli, topic)).toContain(`\n  ${word} `);
  }
});

test("a command's full help has each flag once, the most used first, and examples that can be pasted", () => {
  for (const { id, flags, examples } of Object.values(manifest)) {
    const text = helpText(cli, id.replace(':', ' '), { all: true });
    const listed = flagsIn(text);
    expect(listed.toSorted()).toEqual(
      Object.keys(flags)
        .filter((name) => !flags[name].hidden)
        .sort(),
    );
    if (id === 'run') expect(listed.slice(0, 2)).toEqual(['branch', 'noop']);
    for (const example of examples) expect(text.replace(/\\\n +/g, '')).toContain(example);
  }
});

const find = (line) => findCommand(line.split(' ').filter(Boolean), names);

test.each([
  ['', ''],
  ['-h', ''],
  ['--help run', 'run'],
  ['run --noop --help-all', 'run'],
  ['fleet', 'fleet'],
  ['fleet --hosts x --help', 'fleet'],
  ['help fleet run', 'fleet run'],
  ['fleet help run', 'fleet run'],
  ['pin canary --for 2h -h', 'pin'],
])('"papply %s" asks for the help of "%s"', (line, name) => {
  expect(find(line)).toMatchObject({ name, wantsHelp: true });
});

test.each([
  ['fleet run help', 'fleet run', ['help']],
  ['fleet:status web1:22', 'fleet status', ['web1:22']],
  ['run -- --help', 'run', ['--', '--help']],
])('"papply %s" runs "%s"', (line, name, args) => {
  expect(find(line)).toEqual({ name, args, wantsHelp: false });
});

test.each([
  ['stauts --help', 'There is no command "stauts".', 'Did you mean "status"?'],
  ['flet run', 'There is no command "flet".', 'Did you mean "fleet"?'],
  ['fleet rn', 'There is no command "fleet rn".', 'Did you mean "run"?'],
  ['fleet web1', 'There is no command "fleet web1".', 'See "papply fleet --help".'],
  ['apply', 'There is no command "apply".', 'Did you mean "papply run"?'],
  ['--json status', 'The command must come before --json.', 'See "papply --help".'],
])('"papply %s" is refused', (line, message, hint) => {
  expect(() => find(line)).toThrow(expect.objectContaining({ exitCode: 64, message, hint }));
});
