// Writes oclif.manifest.json and docs/reference/commands.md from the built commands. With --check, fails if either is stale.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Plugin, settings } from '@oclif/core';
import { referenceText } from './reference.mjs';

settings.enableAutoTranspile = false;
const plugin = new Plugin({ root: process.cwd(), type: 'core', ignoreManifest: true, errorOnManifestCreate: true });
await plugin.load();

const commands = Object.entries(plugin.manifest.commands).sort(([a], [b]) => (a < b ? -1 : 1));
const files = {
  'oclif.manifest.json': `${JSON.stringify({ commands: Object.fromEntries(commands), version: plugin.manifest.version }, null, 2)}\n`,
  'docs/reference/commands.md': await referenceText(commands.map(([, command]) => command)),
};

for (const [file, text] of Object.entries(files)) {
  if (!process.argv.includes('--check')) {
    writeFileSync(file, text);
  } else if (!existsSync(file) || readFileSync(file, 'utf8') !== text) {
    console.error(`${file} is stale. Run "npm run manifest" and commit it.`);
    process.exitCode = 1;
  }
}
