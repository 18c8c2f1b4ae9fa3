import type * as z from 'zod/mini';
import type { Io } from '../../system/events.js';
import { sleep, stopwatch } from '../../system/time/duration.js';
import type { Host } from './hosts/host.js';
import { readAnswer, scriptFor } from './remote.js';
import type { Connection, ConnectOptions } from './ssh/connection.js';
import { connectIfPlain } from './ssh/node-ssh.js';
import { connectWithSsh } from './ssh/openssh.js';
import { type Route, routeTo } from './ssh/route.js';
import { Unreachable } from './ssh/unreachable.js';

/** Long enough for a manifest to restart the network, or the machine. */
const RECONNECT_SECONDS = 120;
/** How often one command is sent again after a dropped connection: to a host that has never answered, and to one that has. */
const MAX_DROPS = { beforeAnswer: 2, afterAnswer: 10 };

export interface SessionOptions extends ConnectOptions {
  /** For a host that names none. */
  user?: string;
  /** Seconds to wait for a host that is booting. */
  connectWait: number;
}

interface Extras<T> {
  /** Finds out whether a command whose answer was lost took effect, and if so gives that answer. */
  recover?: () => Promise<T | undefined>;
  /** For papply's stdin. */
  input?: Buffer;
}

/** The commands to the papply on one host. It outlives any one connection. */
export class Session {
  readonly io: Io;
  /** Set once the host may be doing something that goes on without us. */
  inProgress?: { runId?: string };
  readonly #host: Host;
  readonly #options: SessionOptions;
  readonly #bootTimeLeft: () => number;
  #route?: Route;
  #connection?: Connection;
  #answered = false;
  #acting = false;
  #lastReason?: string;

  /** `elapsed` counts from the start of the command, since the hosts all boot at the same time. */
  constructor(host: Host, options: SessionOptions, io: Io, elapsed: () => number) {
    this.io = io;
    this.#host = { ...host, user: host.user ?? options.user };
    this.#options = options;
    this.#bootTimeLeft = () => options.connectWait - elapsed();
  }

  /** The host, as the user wrote it. */
  get name(): string {
    return this.#host.name;
  }

  /** Whether a host that is not ready yet would be waited for. */
  get waitsForBoot(): boolean {
    return this.#bootTimeLeft() > 0;
  }

  /** Runs `papply ARGS --json` and returns its answer. After a lost connection it asks again, unless `recover` answers. */
  async ask<T>(args: readonly string[], schema: z.ZodMiniType<T>, { recover, input }: Extras<T> = {}): Promise<T> {
    let drops = 0;
    let sinceLoss: (() => number) | undefined;
    for (;;) {
      try {
        return await this.#askOnce(args, schema, input);
      } catch (error) {
        const wasConnected = this.#connection !== undefined;
        await this.close();
        if (!(error instanceof Unreachable) || error.retry === 'final') throw error;
        const dropped = error.retry === 'dropped';
        if (!this.#answered) {
          if (!this.waitsForBoot && !(dropped && ++drops <= MAX_DROPS.beforeAnswer)) throw error;
          await this.pause(`waiting: ${error.message}`, 1);
          continue;
        }
        if (!sinceLoss && !dropped) throw error;
        if (!sinceLoss || (wasConnected && dropped && ++drops <= MAX_DROPS.afterAnswer)) sinceLoss = stopwatch();
        const outOfTime = sinceLoss() >= Math.max(RECONNECT_SECONDS, this.#options.connectWait);
        if (outOfTime || drops > MAX_DROPS.afterAnswer) throw error;
        await this.pause('the connection was lost; reconnecting', 1);
        const recovered = await recover?.();
        if (recovered !== undefined) return recovered;
      }
    }
  }

  /** As `ask`, for a command that goes on by itself once it is sent. */
  act<T>(args: readonly string[], schema: z.ZodMiniType<T>, extras?: Extras<T>): Promise<T> {
    this.#acting = true;
    return this.ask(args, schema, extras);
  }

  /** Waits, and says why unless that was also the reason last time. */
  async pause(reason: string, seconds: number): Promise<void> {
    if (reason !== this.#lastReason) this.io.emit('notice', reason);
    this.#lastReason = reason;
    await sleep(seconds, this.io.signal);
  }

  async close(): Promise<void> {
    await this.#connection?.close();
    this.#connection = undefined;
  }

  async #askOnce<T>(args: readonly string[], schema: z.ZodMiniType<T>, input?: Buffer): Promise<T> {
    this.io.signal.throwIfAborted();
    // node-ssh gets only the first try, so that a host that is waited for does not see every failed login twice.
    if (!this.#route) {
      this.#route = await routeTo(this.#host, this.io.signal);
      this.#connection = await connectIfPlain(this.#route, this.#options, this.io.signal);
    }
    this.#connection ??= await connectWithSsh(this.#route, this.#options, this.io);
    if (this.#acting) this.inProgress ??= {};
    const call = {
      args,
      sudo: this.#route.user !== 'root',
      afterBoot: this.waitsForBoot && !this.#answered,
      hasInput: input !== undefined,
    };
    const answer = readAnswer(await this.#connection.run(scriptFor(call), input), schema);
    this.#answered = true;
    return answer;
  }
}
