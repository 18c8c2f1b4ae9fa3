import { isAbsolute, join } from 'node:path';
import type { Places } from '../state/paths.js';
import { accountHome } from '../system/process/environment.js';
import { SCHEMA } from './schema.js';

function xdg(name: string): string | undefined {
  const value = process.env[`XDG_${name}`];
  return value && isAbsolute(value) ? join(value, 'papply') : undefined;
}

export function defaultPlaces(rootless: boolean): Places & { configFile: string } {
  if (!rootless)
    return { configFile: '/etc/papply/config.yaml', stateDir: SCHEMA.stateDir.default, runDir: '/run/papply' };
  const home = process.env.HOME || accountHome();
  const stateDir = xdg('STATE_HOME') ?? join(home, '.local/state/papply');
  const configFile = join(xdg('CONFIG_HOME') ?? join(home, '.config/papply'), 'config.yaml');
  return { configFile, stateDir, runDir: xdg('RUNTIME_DIR') ?? join(stateDir, 'run') };
}
