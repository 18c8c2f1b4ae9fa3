import { spawnSync } from 'node:child_process';
import type { Environment } from './environment.js';

/** The UTF-8 locale that needs no installing. */
const PLAIN = 'C.UTF-8';

const isLocaleVariable = (name: string): boolean => name === 'LANG' || name.startsWith('LC_');

/** ssh brings the locale of the admin's own computer, which this machine may not have. */
function isWorkingUtf8(env: Environment): boolean {
  if (!/utf-?8/i.test(env.LC_ALL || env.LC_CTYPE || env.LANG || '')) return false;
  if (Object.entries(env).every(([name, value]) => !isLocaleVariable(name) || !value || value === PLAIN)) return true;
  const { stdout, stderr } = spawnSync('locale', ['charmap'], { env, cwd: '/', encoding: 'utf8', timeout: 10_000 });
  return stdout === 'UTF-8\n' && stderr === '';
}

/** `env` with a UTF-8 locale that this machine has. Without one, Ruby fails on non-ASCII text, and cron sets none. */
export function withUtf8Locale(env: Environment): Environment {
  if (isWorkingUtf8(env)) return env;
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => !isLocaleVariable(name))), LANG: PLAIN };
}
