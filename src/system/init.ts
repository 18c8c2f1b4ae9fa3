import { orUndefined } from './passed-over.js';

/** A real agent honours a run lock only if its holder has a name like this. */
export const PROCESS_NAME = 'puppet-papply';

/** Makes this process the same however it was started. */
export function initProcess(): void {
  // This also hides our arguments from ps.
  process.title = PROCESS_NAME;
  process.umask(0o022);
  // The folder that it was started in may have been deleted, and libraries ask for it.
  if (!orUndefined(() => process.cwd())) process.chdir('/');
  // Without a handler, SIGUSR1 opens Node's debugger, through which any user could become root.
  process.on('SIGUSR1', () => {});
  // A reader that has gone away must not break off a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
}
