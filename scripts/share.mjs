// Writes the man page and the shell completions into share/, from oclif.manifest.json, which --help also reads.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { bashCompletion } from './share/bash.mjs';
import { describeCli } from './share/cli.mjs';
import { manPage } from './share/man.mjs';
import { zshCompletion } from './share/zsh.mjs';

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));
const project = readJson('package.json');
const cli = {
  ...describeCli(Object.values(readJson('oclif.manifest.json').commands), project),
  version: project.version,
};

for (const [file, write] of [
  ['share/man/man1/papply.1', manPage],
  ['share/bash-completion/completions/papply', bashCompletion],
  ['share/zsh/site-functions/_papply', zshCompletion],
]) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, write(cli));
}
