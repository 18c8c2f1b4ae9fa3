import { onIgnored } from '../system/best-effort.js';
import type { Io } from '../system/events.js';
import { printable, redact } from '../system/text/text.js';
import { printEvent } from './terminal.js';

/** For a command that shows no progress. Its warnings go straight to stderr. */
export const plainIo: Io = {
  signal: new AbortController().signal,
  emit: (kind, text) => printEvent(kind, redact(printable(text)), process.stderr),
};

export function showIgnoredErrors({ debug }: { debug?: boolean }): void {
  onIgnored((text) => debug && plainIo.emit('debug', text));
}
