import type { Io } from '../system/events.js';
import { onPassedOver } from '../system/passed-over.js';
import { printable, redact } from '../system/text.js';
import { printEvent } from './terminal.js';

/** For a command that shows no progress. Its warnings go straight to stderr. */
export const plainIo: Io = {
  signal: new AbortController().signal,
  emit: (kind, text) => printEvent(kind, redact(printable(text)), process.stderr),
};

export function showPassedOver({ debug }: { debug?: boolean }): void {
  onPassedOver((text) => debug && plainIo.emit('debug', text));
}
