// Fails if an import points up the list of folders, or a library is used outside the folder that owns it.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const LAYERS = [
  'commands',
  'cli',
  'ui',
  'doctor',
  'provision',
  'catalog',
  'promote',
  'overview',
  'fleet',
  'settings',
  'agent',
  'check-in',
  'classify',
  'source',
  'release',
  'repo',
  'credentials',
  'puppet',
  'state',
  'contract',
  'system',
];
const OWNERS = { ora: 'ui', chalk: 'ui', 'simple-git': 'repo', 'node-ssh': 'fleet', ssh2: 'fleet', execa: 'system' };

const folderOf = (path) => path.split('/')[0];

function problemWith(file, specifier) {
  if (!specifier.startsWith('.')) {
    const owner = OWNERS[specifier];
    return owner && owner !== folderOf(file) ? `only ${owner}/ may use ${specifier}` : undefined;
  }
  const target = folderOf(join(dirname(file), specifier));
  if (LAYERS.indexOf(target) < LAYERS.indexOf(folderOf(file))) return `${folderOf(file)}/ may not import ${target}/`;
  if (['fleet', 'overview', 'promote'].includes(folderOf(file)) && target === 'agent')
    return `${folderOf(file)}/ knows hosts only through contract/`;
  return folderOf(file) === 'classify' && ['source', 'release', 'repo'].includes(target)
    ? 'classify/ knows no git'
    : undefined;
}

for (const file of readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.ts'))) {
  const problems = [...readFileSync(join('src', file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(
    ([, specifier]) => problemWith(file, specifier),
  );
  if (file.includes('/') && !LAYERS.includes(folderOf(file)))
    problems.push(`${folderOf(file)}/ is not in the list of folders`);
  for (const problem of problems.filter(Boolean)) {
    console.error(`src/${file}: ${problem}`);
    process.exitCode = 1;
  }
}
