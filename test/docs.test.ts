import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readConstants } from '../scripts/reference/constants.mjs';
import { normalise } from '../src/cli/argv.js';
import { MAX_HOSTS } from '../src/operator/fleet/hosts/ranges.js';
import { parseConfig } from '../src/settings/file.js';
import { keyNamed } from '../src/settings/schema.js';

const { commands } = JSON.parse(readFileSync('oclif.manifest.json', 'utf8'));
const manual = readdirSync('docs', { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'examples/terraform/README.md', ...manual];
const blocks = (page, language) =>
  [...readFileSync(page, 'utf8').matchAll(new RegExp(`^ *\`\`\`${language}\n(.*?)^ *\`\`\``, 'gms'))].map(
    ([, text]) => text,
  );
const anchorsOf = (page) =>
  [...readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every papply command line in the docs names a real command and its real flags', () => {
  const text = pages
    .flatMap((page) => blocks(page, '(?:sh|console)'))
    .join('')
    .replaceAll('\\\n', ' ');
  const lines = [...text.matchAll(/^(?:\$ |.*\| )?(?:sudo )?papply ([a-z][^#|>\n]*)/gm)].map(([, line]) => line.trim());
  expect(lines.length).toBeGreaterThan(50);
  for (const line of lines) {
    const words = line.split(/\s+/);
    const id = words.splice(0, ['fleet', 'nodes', 'secret'].includes(words[0]) ? 2 : 1).join(':');
    expect(Object.keys(commands), line).toContain(id);
    expect(() => normalise(words, commands[id].flags, id), line).not.toThrow();
  }
});

test('every config file in the docs is valid', () => {
  const configs = pages
    .flatMap((page) => blocks(page, 'yaml'))
    .filter((text) => keyNamed(/^[\w-]+/.exec(text)?.[0] ?? ''));
  expect(configs.length).toBeGreaterThan(4);
  for (const text of configs) expect(parseConfig(text, '/config.yaml').problems, text).toEqual([]);
});

test('every link between the pages leads somewhere, and the README lists them all', () => {
  for (const page of [...pages, 'CHANGELOG.md']) {
    for (const [link, path, anchor] of readFileSync(page, 'utf8').matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      const leadsSomewhere = existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
      expect.soft(leadsSomewhere, `${page}: ${link}`).toBe(true);
    }
  }
  for (const page of manual) expect(readFileSync('README.md', 'utf8')).toContain(`(${page})`);
});

test('every message on the troubleshooting page is one that papply gives', () => {
  const source = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(ts|rb)$/.test(name))
    .map((name) => readFileSync(join('src', name), 'utf8'))
    .join('');
  const firstCells = readFileSync('docs/troubleshooting.md', 'utf8').match(/^\| `[^|]*/gm) ?? [];
  const pieces = firstCells.flatMap((cell) => cell.match(/`[^`]+`/g)).flatMap((text) => text.slice(1, -1).split('…'));
  expect(pieces.length).toBeGreaterThan(15);
  expect(pieces.filter((piece) => !source.includes(piece.trim()))).toEqual([]);
});

test("the reference's limits are the code's own values, and a constant that is gone is named", async () => {
  const [hosts, factor, triggers] = [
    'MAX_HOSTS in operator/fleet/hosts/ranges.ts',
    'IDLE_TIMEOUT_FACTOR in code/release/r10k.ts',
    'TRIGGERS_LISTED in puppet/ruby/optional/refreshes.rb',
  ];
  expect(Object.fromEntries(await readConstants([hosts, factor, triggers]))).toEqual({
    [hosts]: MAX_HOSTS,
    [factor]: expect.any(Number),
    [triggers]: expect.any(Number),
  });
  await expect(readConstants(['MAX_HOST in operator/fleet/hosts/ranges.ts'])).rejects.toThrow(
    'has no constant MAX_HOST.',
  );
});

test('the README asks for the same git and Puppet as the reference', () => {
  const [, git, puppet] = /git ([\d.]+) or newer, and Puppet (\d+) or newer/.exec(readFileSync('README.md', 'utf8'));
  expect(readFileSync('docs/reference/commands.md', 'utf8')).toContain(
    `| Puppet or OpenVox | ${puppet} |\n| git | ${git} |`,
  );
});
