import { existsSync, writeFileSync } from 'node:fs';
import tmp from 'tmp';
import { fingerprintOf } from '../../../code/credentials/host-keys.js';
import { exec } from '../../../system/process/process.js';
import { lastLines } from '../../../system/text/text.js';
import type { Route } from './route.js';
import { Unreachable } from './unreachable.js';

export interface HostKey {
  type: string;
  /** In base64. */
  key: string;
}

/** A line of a known_hosts file. */
export interface KnownHostsEntry extends HostKey {
  /** Undefined for a line from the KnownHostsCommand. */
  file?: string;
  /** `@revoked` or `@cert-authority`. */
  marker?: string;
  comment?: string;
}

/** ssh-keygen knows hashed names and patterns. */
export async function entriesInFile(name: string, file: string, signal: AbortSignal): Promise<KnownHostsEntry[]> {
  if (file === '/dev/null' || !existsSync(file)) return [];
  const { code, stdout, stderr } = await exec('ssh-keygen', ['-F', name, '-f', file], { signal, cwd: process.cwd() });
  // A file that cannot be read may hold the key, so the host must not pass for a new one.
  if (code > 1) throw new Unreachable('final', `Cannot read ${file}: ${stderr.trim()}`, 'Check its owner and mode.');
  const lines = stdout.matchAll(/^[ \t]*(?:(@\S+)[ \t]+)?[^#@\s]\S*[ \t]+(\S+)[ \t]+(\S+)(?:[ \t]+(\S+))?/gm);
  return [...lines].map(([, marker, type = '', key = '', comment]) => ({ file, marker, type, key, comment }));
}

/** ssh splits a command at spaces outside quotes, and gives it to no shell. */
function splitCommand(command: string): string[] {
  const words = command.match(/(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')+/g) ?? [];
  const unquoted = (word: string): string =>
    word.replace(/\\.|"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'/g, (whole, double?: string, single?: string) =>
      (double ?? single ?? whole).replace(/\\(["'\\ ])/g, '$1'),
    );
  return words.map(unquoted);
}

/** Asks the route's KnownHostsCommand as ssh does: first with no key, to order the algorithms, then about `shown`. */
export async function entriesFromCommand(
  route: Route,
  name: string,
  shown: HostKey | undefined,
  signal: AbortSignal,
): Promise<KnownHostsEntry[]> {
  const [program, ...words] = splitCommand(route.knownHostsCommand ?? '');
  if (!program) return [];
  const tokens: Route['tokens'] = {
    ...route.tokens,
    H: name,
    I: shown ? 'HOSTNAME' : 'ORDER',
    f: shown ? fingerprintOf(shown.key) : 'NONE',
    K: shown?.key ?? 'NONE',
    t: shown?.type ?? 'NONE',
  };
  const expand = (word: string): string =>
    word.replace(/%(.)|\$\{(\w+)\}/g, (whole, letter?: string, variable = '') =>
      letter ? (tokens[letter] ?? whole) : (process.env[variable] ?? ''),
    );
  const { ok, code, stdout, stderr } = await exec(program, words.map(expand), { signal, timeout: 60 });
  if (!ok) {
    const message = `The KnownHostsCommand ${program} failed: ${lastLines(stderr) || `exit ${code}`}`;
    throw new Unreachable('final', message, 'Fix that command. It must exit 0, even for a host that it does not know.');
  }
  const answer = tmp.fileSync({ discardDescriptor: true });
  try {
    writeFileSync(answer.name, stdout);
    return (await entriesInFile(name, answer.name, signal)).map((entry) => ({ ...entry, file: undefined }));
  } finally {
    answer.removeCallback();
  }
}
