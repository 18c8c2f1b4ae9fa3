import { readFileSync, realpathSync } from 'node:fs';
import { orUndefined } from '../best-effort.js';

const unescaped = (path: string): string =>
  path.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));

/** Where the file system that holds `path` is mounted, if no program may be started from it. */
export function noexecMount(path: string): string | undefined {
  return orUndefined(() => {
    const real = `${realpathSync(path)}/`;
    const mounts = readFileSync('/proc/self/mounts', 'utf8').trim().split('\n');
    // A later mount hides an earlier one.
    const holder = mounts
      .map((line) => line.split(' '))
      .map(([, point = '', , options = '']) => ({ point: unescaped(point), options: options.split(',') }))
      .findLast(({ point }) => point === '/' || real.startsWith(`${point}/`));
    return holder?.options.includes('noexec') ? holder.point : undefined;
  });
}
