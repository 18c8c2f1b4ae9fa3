// Writes oclif.manifest.json from the built commands. With --check, fails if the committed one is stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { Plugin, settings } from '@oclif/core';

settings.enableAutoTranspile = false;
const file = 'oclif.manifest.json';
const plugin = new Plugin({ root: process.cwd(), type: 'core', ignoreManifest: true, errorOnManifestCreate: true });
await plugin.load();

const commands = Object.entries(plugin.manifest.commands).sort(([a], [b]) => (a < b ? -1 : 1));
const text = `${JSON.stringify({ commands: Object.fromEntries(commands), version: plugin.manifest.version }, null, 2)}\n`;

if (!process.argv.includes('--check')) {
  writeFileSync(file, text);
} else if (readFileSync(file, 'utf8') !== text) {
  console.error(`${file} is stale. Run "npm run manifest" and commit it.`);
  process.exitCode = 1;
}
