import { readFileSync } from 'node:fs';
import { KEYS, nameOf } from '../../src/settings/schema.js';

/** Run in this order on a configured machine, these print every JSON document that papply has. */
const REPORTING = [
  'config',
  'config --check /etc/papply/config.yaml',
  'fetch',
  'plan --diff',
  'run',
  'run --background',
  'show --wait',
  'run --branch gone',
  'fetch --branch gone',
  'pin master',
  'disable',
  'status --check',
  'history',
  'enable',
  'unpin',
  'doctor',
  'snippet cron',
  'bootstrap --no-run --no-install --schedule none',
  'fleet status 127.0.0.1:1',
];

function fieldsOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (value === null || typeof value !== 'object') return [];
  return Object.entries(value).flatMap(([name, inner]) => [`${path}.${name}`, ...fieldsOf(inner, `${path}.${name}`)]);
}

/** All that a script can depend on, one line for each command, flag, setting, exit code and JSON field. */
export async function describeInterface(machine) {
  const { commands } = JSON.parse(readFileSync('oclif.manifest.json', 'utf8'));
  const lines = KEYS.map((key) => `setting ${nameOf(key)}`);
  for (const { id, flags } of Object.values(commands)) {
    for (const { name, type, char, allowNo } of Object.values(flags)) {
      const spellings = [`--${name}`, char && `-${char}`, allowNo && `--no-${name}`].filter(Boolean);
      lines.push(...spellings.map((spelling) => `flag ${id} ${spelling}${type === 'option' ? ' VALUE' : ''}`));
    }
  }
  for (const command of REPORTING) {
    const { code, json } = await machine.papply(`${command} --json`);
    // What doctor finds depends on the machine.
    if (command !== 'doctor') lines.push(`exit ${command}: ${code}`);
    lines.push(...fieldsOf(json, `json ${command}: `));
  }
  return [...new Set(lines)].sort();
}
