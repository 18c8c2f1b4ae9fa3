// A new secret comes from stdin or from the keyboard. An argument would show in ps and in the shell's history.
import { createInterface } from 'node:readline';
import { addAbortSignal } from 'node:stream';
import { MAX_SECRET_KB } from '../node-list/value.js';
import type { Io } from '../system/events.js';
import { usage } from '../system/failure.js';
import { stoppedBy } from '../system/process/self.js';

async function typed(key: string, { signal, emit }: Io): Promise<Buffer> {
  emit('done', 'Fetched the node list');
  // With no output, nothing is echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true, historySize: 0, signal });
  const lines = terminal[Symbol.asyncIterator]();
  const interrupted = new Promise<never>((_, reject) => terminal.on('SIGINT', () => reject(stoppedBy('SIGINT'))));
  const ask = async (prompt: string): Promise<string> => {
    process.stderr.write(prompt);
    const { value = '' } = await Promise.race([lines.next(), interrupted]).finally(() => process.stderr.write('\n'));
    signal.throwIfAborted();
    return value;
  };
  try {
    const value = await ask(`Value of ${key}: `);
    if (value === '' || value === (await ask('The same again: '))) return Buffer.from(value);
    throw usage('The two values differ, so nothing was changed.', 'A value of several lines must come from stdin.');
  } finally {
    terminal.close();
  }
}

/** A single line, without an editor's byte order mark before it and blank lines after it. Other text stays. */
export function withoutLineEnd(bytes: Buffer): Buffer {
  const [, line] = /^(?:\xef\xbb\xbf)?([^\r\n]*)(?:[\r\n][ \t\r\n]*)?$/.exec(bytes.toString('latin1')) ?? [];
  return line === undefined ? bytes : Buffer.from(line, 'latin1');
}

async function piped(keepNewline: boolean, { signal }: Io): Promise<Buffer> {
  let bytes = Buffer.of();
  try {
    for await (const chunk of addAbortSignal(signal, process.stdin)) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MAX_SECRET_KB * 1024 + '\r\n'.length) break;
    }
  } finally {
    signal.throwIfAborted();
  }
  return keepNewline ? bytes : withoutLineEnd(bytes);
}

export function readSecret(key: string, keepNewline: boolean, io: Io): Promise<Buffer> {
  return process.stdin.isTTY ? typed(key, io) : piped(keepNewline, io);
}
