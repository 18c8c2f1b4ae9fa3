// What may be added to a repository that is in use: only files that no machine reads until the admin says so.
import { join } from 'node:path';
import { textOf } from '../../system/files/files.js';
import { COMMON, type Files, MODULES, moduleFiles } from './starter.js';
import { isInPuppetfile, isTaken, modulesWith, ownModuleFolders } from './survey.js';

export interface Additions {
  files: Files;
  /** What would change a machine, and so is the admin's to do. */
  byHand: string[];
}

const SECRETS_LEVEL = '- name: Secrets\n  data_hash: yaml_data\n  path: secrets.yaml';

const indented = (text: string): string => text.replace(/^/gm, '  ');

const only = (files: Files, paths: RegExp): Files =>
  Object.fromEntries(Object.entries(files).filter(([path]) => paths.test(path)));

function ownModule(dir: string, code: readonly string[]): Additions {
  if (isInPuppetfile(dir, 'papply')) return { files: {}, byHand: [] };
  const onPath = ownModuleFolders(dir);
  const present = modulesWith('papply', code) ?? onPath.find((folder) => isTaken(join(dir, folder, 'papply')));
  const folder = present ?? onPath[0] ?? MODULES;
  const files = moduleFiles(folder);
  const differs = Object.entries(files).some(
    ([path, text]) => isTaken(join(dir, path)) && textOf(join(dir, path)) !== text,
  );
  // Two versions of it must not be mixed.
  if (differs) {
    const advice = `${folder}/papply differs from this version of papply's, and was left alone.\nTo get this version, delete that folder and run "papply init" again.`;
    return { files: {}, byHand: [advice] };
  }
  return { files, byHand: onPath.includes(folder) ? [] : [`Add ${folder} to the modulepath in environment.conf.`] };
}

/** Asks for papply's Hiera data, such as the addresses that were given, if a common.yaml that is kept lacks some. */
export function missingData(dir: string, starter: Files): string[] {
  const data = starter[COMMON]?.replace(/^#.*\n/gm, '').trimEnd() ?? '';
  const present = textOf(join(dir, COMMON));
  if (data.split('\n').every((line) => present.includes(line.trim()))) return [];
  return [`Put this in the Hiera data of all machines:\n${indented(data)}`];
}

function hiera(dir: string, starter: Files, isClassInUse: boolean, hasModule: boolean): Additions {
  // A new hiera.yaml would bring a data folder that is there to life, and new data would reach a class that is in use.
  // Code or a classifier can declare a class in many ways, so having the module is enough.
  if (!isClassInUse && !hasModule && !isTaken(join(dir, 'hiera.yaml')) && !isTaken(join(dir, 'data')))
    return { files: only(starter, /^(hiera\.yaml|data\/)/), byHand: [] };
  const hasLevel = /secret/i.test(textOf(join(dir, 'hiera.yaml')));
  const level = `For secrets, add this level to the hierarchy in hiera.yaml:\n${indented(SECRETS_LEVEL)}`;
  return { files: {}, byHand: [...(isClassInUse ? [] : missingData(dir, starter)), ...(hasLevel ? [] : [level])] };
}

/** `code` is the Puppet code that init did not write. */
export function additionsTo(dir: string, code: readonly string[], starter: Files): Additions {
  // Elsewhere, a new role or profile could hide a module of that name, or include a profile that means something else.
  const beganHere = textOf(join(dir, 'environment.conf')) === starter['environment.conf'];
  const stillHere = beganHere ? ['role', 'profile'].filter((name) => isTaken(join(dir, MODULES, name))) : [];
  const classes = only(starter, new RegExp(`^${MODULES}/(${stillHere.join('|')})/`));
  const declares = /^[^#\n]*\b(include|contain|require|class\s*\{)\s*['"]?(::)?papply\b/m;
  const isClassInUse =
    beganHere || code.some((path) => !path.includes('papply/manifests/') && declares.test(textOf(join(dir, path))));
  const hasModule =
    isInPuppetfile(dir, 'papply') ||
    modulesWith('papply', code) !== undefined ||
    [MODULES, ...ownModuleFolders(dir)].some((folder) => isTaken(join(dir, folder, 'papply')));
  const parts = [ownModule(dir, code), hiera(dir, starter, isClassInUse, hasModule)];
  const include =
    'Add "include papply" to a profile that every machine has.\nIt removes the files in /etc/papply/health.d that it does not manage.';
  return {
    files: Object.assign({}, classes, ...parts.map(({ files }) => files)),
    byHand: [...parts.flatMap(({ byHand }) => byHand), ...(isClassInUse ? [] : [include])],
  };
}
