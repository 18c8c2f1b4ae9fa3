import * as z from 'zod/mini';
import { ignore } from '../../../system/best-effort.js';
import { Failure } from '../../../system/failure.js';
import { parseDuration } from '../../../system/time/duration.js';
import type { Session } from '../session.js';
import { Unreachable } from '../ssh/unreachable.js';

const text = z.object({ value: z.nullable(z.string()), source: z.string() });
const described = z.object({
  settings: z.object({
    repo: text,
    dir: z.optional(text),
    ref: text,
    interval: text,
    offline: z.object({ value: z.boolean() }),
    environments: z.object({ value: z.record(z.string(), z.string()) }),
  }),
});

/** What the controller has to know of a host's settings. */
export interface HostConfig {
  repo: string | null;
  dir?: string | null;
  offline: boolean;
  /** Where its own `ref` is set, if it has one. A flag for the branch overrules the file's, but not a variable's. */
  refFrom?: 'file' | 'variable';
  environments: Readonly<Record<string, string>>;
  /** Seconds. */
  interval?: number;
}

export async function configOf(session: Session): Promise<HostConfig> {
  const { repo, dir, ref, offline, environments, interval } = (await session.ask(['config'], described)).settings;
  const refFrom = ref.source === 'file' ? 'file' : 'variable';
  return {
    repo: repo.value,
    dir: dir?.value,
    offline: offline.value,
    refFrom: ref.value ? refFrom : undefined,
    environments: environments.value,
    interval: parseDuration(interval.value ?? ''),
  };
}

/** For a job that must also work on a host whose config file is broken. */
export function configIfValid(session: Session): Promise<HostConfig | undefined> {
  return configOf(session).catch((error: unknown) => {
    session.io.signal.throwIfAborted();
    if (error instanceof Unreachable || !(error instanceof Failure)) throw error;
    return ignore(error);
  });
}

/** Commits are compared only between hosts that have the same key. */
export function branchKey(repo: string | null | undefined, branch: string | null | undefined): string {
  return JSON.stringify([repo, branch]);
}
