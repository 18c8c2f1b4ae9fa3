// Puppet asks papply for each secret and each collector's exports, over sockets in its private folder. So no key or
// plaintext is ever in a file, an argument or a variable, and only what the code uses is read. ruby/workspace.rb asks.
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import * as z from 'zod/mini';
import type { OpenSecret } from '../node-list/keyring.js';
import { ignore, orUndefined } from '../system/best-effort.js';
import { asFailure, type Failure } from '../system/failure.js';
import { answerFrom, type ListLink } from './list-link.js';
import type { Workspace } from './workspace.js';

export const secretRequest = z.object({ key: z.string(), text: z.string(), certname: z.string() });

interface Answerers {
  openSecret?: OpenSecret;
  list?: ListLink;
}

type Answer = (request: unknown) => Promise<object>;

function listen(path: string, answer: Answer): Server {
  const serve = (socket: Socket): void => {
    let request = '';
    socket.setEncoding('utf8').on('error', ignore);
    socket.on('data', (chunk: string) => {
      request += chunk;
    });
    socket.on('end', async () => socket.end(JSON.stringify(await answer(orUndefined(() => JSON.parse(request))))));
  };
  return createServer({ allowHalfOpen: true }, serve).listen(path);
}

/** Answers until `work` ends. That can ask for the last refusal, which has the hint that Puppet's error lacks. */
export async function withSockets<T>(
  { dir }: Workspace,
  { openSecret, list }: Answerers,
  work: (refusal: () => Failure | undefined) => Promise<T>,
): Promise<T> {
  let refusal: Failure | undefined;
  const refuse = (error: unknown): object => {
    refusal = asFailure(error, 'compile');
    return { error: refusal.message };
  };
  const answers: Record<string, Answer | undefined> = {
    secrets: openSecret && (async (request) => ({ plaintext: await openSecret(secretRequest.parse(request)) })),
    'node-list': list && ((request) => answerFrom(list, request)),
  };
  const folder = openSync(dir, 'r');
  // A socket's path may have only about 100 bytes.
  const servers = Object.entries(answers).flatMap(([name, answer]) =>
    answer ? listen(`/proc/self/fd/${folder}/${name}.sock`, (request) => answer(request).catch(refuse)) : [],
  );
  try {
    await Promise.all(servers.map((server) => once(server, 'listening')));
    return await work(() => refusal);
  } finally {
    for (const server of servers) server.close();
    closeSync(folder);
  }
}
