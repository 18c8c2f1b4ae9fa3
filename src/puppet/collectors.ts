// papply's side of ruby/required/collectors.rb, which stops a run that would delete what was once collected.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { resultOf } from '../rules/run-result.js';
import { lastWholeRun } from '../state/history/store.js';
import type { Paths } from '../state/paths.js';
import { Failure } from '../system/failure.js';
import { readJson } from '../system/text/json.js';
import { clip } from '../system/text/text.js';
import { type StoreOptions, usesPuppetdb } from './agent-args.js';
import type { ListLink } from './list-link.js';
import { formatLocation, type Rewrite } from './repository-paths.js';
import type { Puppet } from './setup.js';
import type { Workspace } from './workspace.js';

const MAX_LISTED = 10;

export const FILL_THE_LIST =
  'Have every machine that exports do a run, which may be a no-op one. Accept them, and run "papply nodes update".';

/** For a machine whose collectors will use the node list, once that has been filled. */
export function whyNoExports(list: ListLink | undefined): string | undefined {
  return list?.queries && !list.collects ? `The node list has no exports yet. ${FILL_THE_LIST}` : undefined;
}

export function waysToCollect(hasList: boolean): string {
  const source = hasList ? FILL_THE_LIST : 'To collect them, set "nodes" or "puppetdb".';
  return `${source} If they are meant to find nothing, set "storeconfigs: false".`;
}

/** Whether collectors find only what a node list has: there is no PuppetDB, and nobody has said that they are to find nothing. */
export function needsListToCollect(puppet: Puppet, options: StoreOptions): boolean {
  return !usesPuppetdb(puppet, options) && options.storeconfigs !== false;
}

/** When Puppet last applied the machine's code, from and to, in seconds since 1970. */
function periodOfLastRun(paths: Paths): [number, number] | undefined {
  const run = lastWholeRun(paths, (each) => resultOf(each) !== null);
  // A purge with `noop => true` is on Puppet's record like one that was applied.
  if (!run || run.resources?.pending) return undefined;
  const start = Date.parse(run.startedAt) / 1000;
  // Its length is rounded.
  return [start, start + (run.seconds ?? 0) + 1];
}

/** A `trial` or a plan allows nothing for the runs after it. */
export function guardCollectors(
  puppet: Puppet,
  options: StoreOptions & { paths: Paths },
  { trial = false, list, ignoreLosses }: { trial?: boolean; list?: ListLink; ignoreLosses?: boolean },
  workspace: Workspace,
): void {
  const plan = workspace.task === 'plan';
  const run = {
    mayStop: list?.collects ? !ignoreLosses : needsListToCollect(puppet, options),
    fromList: list?.collects,
    trial,
    plan,
    // A plan's Puppet knows only a copy.
    statefile: puppet.paths.statefile,
    lastRun: periodOfLastRun(options.paths),
  };
  workspace.put('collectors.json', JSON.stringify(run));
}

const answer = z.object({
  collectors: z.array(z.object({ type: z.string(), file: z.nullable(z.string()), line: z.nullable(z.number()) })),
  losses: z.array(z.string()),
});

function listed(lines: readonly string[]): string[] {
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : [];
  return [...lines.slice(0, MAX_LISTED), ...more].map((line) => `  ${clip(line, 200)}`);
}

/** Why a run ends, if it is for want of exports. Any other release would want them too, so none may stand in. */
export function collectorsFailure(
  { dir, task }: Workspace,
  inRepository: Rewrite,
  list?: ListLink,
): Failure | undefined {
  const details = { kind: 'no-collector-source', noFallback: true } as const;
  if (existsSync(join(dir, 'no-puppetdb-plugins'))) {
    return new Failure('apply', "PuppetDB is turned on, but Puppet's plugins for it are not installed.", {
      ...details,
      hint: 'Install them: "papply doctor" names the package. To do without PuppetDB, turn off "puppetdb" and "storeconfigs".',
    });
  }
  const found = readJson(join(dir, 'losses.json'), answer);
  if (!found) return undefined;
  const collectors = found.collectors.map(({ type, file, line }) => {
    const name = type.replace(/(^|::)\w/g, (start) => start.toUpperCase());
    return `${name} <<| |>> at ${formatLocation({ file: file && inRepository(file), line })}`;
  });
  const message = [
    list?.collects
      ? 'These collectors use the node list for the first time, and it may lack some machines:'
      : 'These collectors have no source of exported resources:',
    ...listed(collectors),
    'So a run would delete what they may have collected before:',
    ...listed(found.losses),
  ];
  if (list?.collects) {
    const lead = task === 'plan' ? ['A run would stop before it makes any of these changes.'] : [];
    const hint = `${FILL_THE_LIST} If everything that "papply plan" would delete can go: papply run --ignore-losses`;
    return new Failure('apply', [...lead, ...message].join('\n'), { ...details, kind: 'first-collection', hint });
  }
  const hint = `${waysToCollect(list !== undefined)} To see all that would change then: papply plan --no-storeconfigs`;
  return new Failure('apply', message.join('\n'), { ...details, hint });
}
