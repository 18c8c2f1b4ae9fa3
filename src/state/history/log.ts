import { closeSync, openSync, writeSync } from 'node:fs';
import { bestEffort } from '../../system/best-effort.js';
import type { Emit } from '../../system/events.js';
import { clip, printable, redact } from '../../system/text/text.js';

/** Characters kept from each end of a long log. */
const EACH_END = 400_000;

export interface RunLog {
  add(line: string): void;
  close(): void;
}

/** A run's stored log. Its start is written as it comes, for a crash to leave behind; of the rest, only the end is kept. */
export function openRunLog(file: string, emit: Emit): RunLog {
  let fd: number | undefined;
  const write = (text: string): void => {
    bestEffort("write the run's log", emit, () => {
      fd ??= openSync(file, 'w', 0o600);
      writeSync(fd, redact(printable(text)));
    });
  };
  let written = 0;
  let tail = '';
  let dropped = 0;
  return {
    add(whole) {
      const line = `${clip(whole, 10_000)}\n`;
      if (written < EACH_END) {
        written += line.length;
        write(line);
        return;
      }
      tail += line;
      if (tail.length < 2 * EACH_END) return;
      dropped += tail.length - EACH_END;
      tail = tail.slice(-EACH_END);
    },
    close() {
      const end = tail.slice(-EACH_END);
      dropped += tail.length - end.length;
      write(dropped > 0 ? `[${dropped} characters of the log are left out here]\n${end}` : end);
      if (fd !== undefined) closeSync(fd);
    },
  };
}
