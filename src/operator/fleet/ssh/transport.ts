import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import { drain, start } from '../../../system/process/process.js';
import { lastLines } from '../../../system/text/text.js';
import type { Route } from './route.js';

/** The bytes to and from a host's sshd. */
export interface Transport {
  stream: Duplex;
  /** Ends it, and gives what a proxy had to say. */
  close(): Promise<string>;
}

function direct({ hostname, port, family }: Route): Transport {
  const stream = connect({ host: hostname, port, family, noDelay: true });
  const close = async (): Promise<string> => {
    stream.destroy();
    return '';
  };
  return { stream, close };
}

function proxied(command: string): Transport {
  const child = start('/bin/sh', ['-c', `exec ${command}`], { cwd: process.cwd(), stdio: ['pipe', 'pipe', 'pipe'] });
  const { stdin, stdout, stderr } = child.process;
  let said = '';
  stderr?.setEncoding('utf8').on('data', (chunk: string) => {
    said = (said + chunk).slice(-8192);
  });
  const stream = Duplex.from({ readable: stdout, writable: stdin });
  const close = async (): Promise<string> => {
    // A proxy that has failed may still be saying why.
    await drain(stderr);
    stream.destroy();
    await child.stop();
    return lastLines(said.replaceAll('\r', ''));
  };
  return { stream, close };
}

export function openTransport(route: Route, proxy: string | undefined): Transport {
  const transport = proxy ? proxied(proxy) : direct(route);
  transport.stream.on('error', () => {});
  return transport;
}
