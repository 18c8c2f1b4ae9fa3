import * as z from 'zod/mini';
import type { Session } from '../session.js';

const text = z.object({ value: z.nullable(z.string()) });
const configReply = z.object({
  settings: z.object({
    repo: text,
    dir: text,
    offline: z.object({ value: z.boolean() }),
    environments: z.object({ value: z.record(z.string(), z.string()) }),
  }),
});

/** What the controller has to know of a host's settings. */
export interface HostConfig {
  repo: string | null;
  dir: string | null;
  offline: boolean;
  environments: Readonly<Record<string, string>>;
}

export async function configOf(session: Session): Promise<HostConfig> {
  const { repo, dir, offline, environments } = (await session.ask(['config'], configReply)).settings;
  return { repo: repo.value, dir: dir.value, offline: offline.value, environments: environments.value };
}
