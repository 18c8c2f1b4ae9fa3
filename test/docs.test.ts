import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { normalise } from '../src/cli/argv.js';
import { parseConfig } from '../src/settings/file.js';
import { keyNamed } from '../src/settings/schema.js';

const { commands } = JSON.parse(readFileSync('oclif.manifest.json', 'utf8'));
const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)];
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
    const id = words.splice(0, words[0] === 'fleet' ? 2 : 1).join(':');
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
  for (const page of pages) {
    for (const [link, path, anchor] of readFileSync(page, 'utf8').matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      expect(existsSync(target), `${page}: ${link}`).toBe(true);
      if (anchor) expect(anchorsOf(target), `${page}: ${link}`).toContain(anchor);
    }
  }
  for (const page of pages.slice(1)) expect(readFileSync('README.md', 'utf8')).toContain(`(${page})`);
});
