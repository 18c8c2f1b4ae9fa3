import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';

const chunk = Buffer.allocUnsafeSlow(256 * 1024);

/** Copies to a new file that is ours alone. From Node 22, root's `copyFileSync` gives the copy to the original's owner. */
export function copyContent(from: string, to: string): void {
  const source = openSync(from, 'r');
  let target: number | undefined;
  try {
    target = openSync(to, 'wx', 0o600);
    for (let size = readSync(source, chunk); size > 0; size = readSync(source, chunk))
      writeFileSync(target, chunk.subarray(0, size));
  } finally {
    closeSync(source);
    if (target !== undefined) closeSync(target);
  }
}
