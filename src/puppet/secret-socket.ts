// Puppet asks papply for each secret over a socket in its private folder. So no key or plaintext is ever in a file,
// an argument or a variable, and only what is looked up is opened. ruby/required/encrypted.rb is the other end.
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import * as z from 'zod/mini';
import type { OpenSecret } from '../node-list/keyring.js';
import { ignore } from '../system/best-effort.js';
import { asFailure, type Failure } from '../system/failure.js';
import type { Workspace } from './workspace.js';

export const secretRequest = z.object({ key: z.string(), text: z.string(), certname: z.string() });

/** Answers until `work` ends. That can ask for the last refusal, which has the hint that Puppet's error lacks. */
export async function withSecretSocket<T>(
  { dir }: Workspace,
  open: OpenSecret,
  work: (refusal: () => Failure | undefined) => Promise<T>,
): Promise<T> {
  let refusal: Failure | undefined;
  const answer = async (request: string): Promise<object> => {
    try {
      return { plaintext: await open(secretRequest.parse(JSON.parse(request))) };
    } catch (error) {
      refusal = asFailure(error, 'compile');
      return { error: refusal.message };
    }
  };
  const serve = (socket: Socket): void => {
    let request = '';
    socket.setEncoding('utf8').on('error', ignore);
    socket.on('data', (chunk: string) => {
      request += chunk;
    });
    socket.on('end', async () => socket.end(JSON.stringify(await answer(request))));
  };
  const folder = openSync(dir, 'r');
  // A socket's path may have only about 100 bytes.
  const server = createServer({ allowHalfOpen: true }, serve).listen(`/proc/self/fd/${folder}/secrets.sock`);
  try {
    await once(server, 'listening');
    return await work(() => refusal);
  } finally {
    server.close();
    closeSync(folder);
  }
}
