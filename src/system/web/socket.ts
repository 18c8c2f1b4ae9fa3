import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

/** RFC 8305's time between two attempts. */
const HEAD_START_MS = 250;

/**
 * Connects to whichever address of `host` answers first. Node would give up on each address as it turns to the next, and
 * so never reach a server whose one good address is slow.
 */
export async function connectTo(host: string, port: number, signal: AbortSignal): Promise<Socket> {
  // As in curl and RFC 6761, every name under localhost is this machine.
  const addresses = await lookup(/\.localhost\.?$/.test(host) ? 'localhost' : host, { all: true });
  // The two families take turns, since often all of one is out of reach.
  const turn = ({ family }: { family: number }, index: number): number =>
    addresses.slice(0, index).filter((each) => each.family === family).length;
  const inTurns = addresses
    .map((each, index) => ({ ...each, turn: turn(each, index) }))
    .sort((a, b) => a.turn - b.turn);

  const sockets: Socket[] = [];
  const attempts: Promise<Socket>[] = [];
  let winner: Socket | undefined;
  const abort = (): void => {
    for (const socket of sockets) socket.destroy(signal.reason);
  };
  signal.addEventListener('abort', abort);
  try {
    for (const { address } of inTurns) {
      signal.throwIfAborted();
      const socket = connect({ host: address, port, noDelay: true });
      const attempt = once(socket, 'connect').then(() => socket);
      sockets.push(socket);
      attempts.push(attempt);
      const nextTurn = Promise.race([Promise.allSettled([attempt]), delay(HEAD_START_MS, undefined, { ref: false })]);
      await Promise.allSettled([Promise.race([Promise.any(attempts), nextTurn])]);
      if (sockets.some(({ readyState }) => readyState === 'open')) break;
    }
    winner = await Promise.any(attempts);
    return winner;
  } catch (error) {
    throw error instanceof AggregateError ? error.errors[0] : error;
  } finally {
    signal.removeEventListener('abort', abort);
    for (const socket of sockets) if (socket !== winner) socket.destroy();
  }
}
