import * as z from 'zod/mini';
import { Failure } from '../../system/failure.js';
import { passOver } from '../../system/passed-over.js';
import type { Session } from '../session.js';
import { Unreachable } from '../ssh/unreachable.js';

const text = z.object({ value: z.nullable(z.string()), source: z.string() });
const described = z.object({
  settings: z.object({
    repo: text,
    dir: z.optional(text),
    ref: text,
    offline: z.object({ value: z.boolean() }),
    environments: z.object({ value: z.record(z.string(), z.string()) }),
  }),
});

/** The settings that decide what the name of a branch or an environment means on one host. */
export interface HostConfig {
  repo: string | null;
  dir?: string | null;
  offline: boolean;
  /** Where its own `ref` is set, if it has one. A flag for the branch overrules the file's, but not a variable's. */
  refFrom?: 'file' | 'variable';
  environments: Readonly<Record<string, string>>;
}

export async function configOf(session: Session): Promise<HostConfig> {
  const { repo, dir, ref, offline, environments } = (await session.ask(['config'], described)).settings;
  const refFrom = ref.source === 'file' ? 'file' : 'variable';
  return {
    repo: repo.value,
    dir: dir?.value,
    offline: offline.value,
    refFrom: ref.value ? refFrom : undefined,
    environments: environments.value,
  };
}

/** For a job that must also work on a host whose config file is broken. */
export function configIfValid(session: Session): Promise<HostConfig | undefined> {
  return configOf(session).catch((error: unknown) => {
    session.io.signal.throwIfAborted();
    if (error instanceof Unreachable || !(error instanceof Failure)) throw error;
    return passOver(error);
  });
}

/** Commits are compared only between hosts that have the same key. */
export function branchKey(config: Partial<HostConfig> | undefined, branch: string | null | undefined): string {
  return JSON.stringify([config?.repo, branch]);
}
