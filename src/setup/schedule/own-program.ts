import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { orUndefined } from '../../system/best-effort.js';
import { isExecutable } from '../../system/process/environment.js';
import { ownEntryPoint } from '../../system/process/self.js';

/** Links that stay in place when papply is upgraded. */
const LINKS = ['/usr/bin/papply', '/usr/local/bin/papply'];

const leadsTo = (link: string, file: string): boolean =>
  orUndefined(() => realpathSync(link) === realpathSync(file)) ?? false;

/** The words that start this papply from cron or systemd, whose PATH may hold neither it nor its Node. */
export function ownProgram(): string[] {
  const entry = ownEntryPoint();
  const launcher = join(dirname(entry), 'papply');
  const selfContained = isExecutable(launcher);
  if (!selfContained && !leadsTo('/usr/bin/node', process.execPath)) return [process.execPath, entry];
  const file = selfContained ? launcher : entry;
  return [LINKS.find((link) => leadsTo(link, file)) ?? file];
}
