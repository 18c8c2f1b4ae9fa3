import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../system/best-effort.js';
import { namesIn, textOf } from '../../system/files/files.js';
import { CRON_FILE } from './cron.js';

const UNITS = '/etc/systemd/system';

export interface CronLine {
  file: string;
  line: number;
}

/** Whether systemd starts a unit at boot. It goes by the links, so that it works where systemd is not running. */
export function isEnabled(unit: string): boolean {
  const wants = namesIn(UNITS).filter((name) => /\.(wants|requires)$/.test(name));
  const masked = orUndefined(() => lstatSync(join(UNITS, unit)).isSymbolicLink()) && textOf(join(UNITS, unit)) === '';
  return !masked && wants.some((dir) => namesIn(join(UNITS, dir)).includes(unit));
}

/** The jobs that match, of those that cron could run as root. */
export function cronLines(pattern: RegExp): CronLine[] {
  const dropIns = namesIn('/etc/cron.d').filter((name) => /^[\w-]+$/.test(name));
  const tables = ['/etc/crontab', '/var/spool/cron/crontabs/root', '/var/spool/cron/root'];
  return [...dropIns.map((name) => join('/etc/cron.d', name)), ...tables].flatMap((file) =>
    textOf(file)
      .split('\n')
      .flatMap((text, index) => (/^\s*[\d*@]/.test(text) && pattern.test(text) ? { file, line: index + 1 } : [])),
  );
}

/** The files in which the site has a cron line of its own for papply. */
export function ownCronFiles(): string[] {
  const files = cronLines(/\bpapply['"]? +run\b/).map(({ file }) => file);
  return [...new Set(files)].filter((file) => file !== CRON_FILE);
}
