// papply's side of ruby/required/collectors.rb, which stops a run that would delete what was once collected.
import { join } from 'node:path';
import * as z from 'zod/mini';
import { resultOf } from '../rules/run-result.js';
import { isWholeRun } from '../rules/run-scope.js';
import { entries, readLog, readRecord } from '../state/history/store.js';
import type { Paths } from '../state/paths.js';
import { Failure } from '../system/failure.js';
import { readJson } from '../system/text/json.js';
import { clip } from '../system/text/text.js';
import { type StoreOptions, usesPuppetdb } from './agent-args.js';
import { formatLocation, type Rewrite } from './repository-paths.js';
import type { Puppet } from './setup.js';
import type { Workspace } from './workspace.js';

const MAX_LISTED = 10;

export const WAYS_TO_COLLECT =
  'To collect them, set "puppetdb". If they are meant to find nothing, set "storeconfigs: false".';

/** Whether collectors would find nothing, although nobody has said that they are meant to. */
export function lacksCollectorSource(puppet: Puppet, options: StoreOptions): boolean {
  return !usesPuppetdb(puppet, options) && options.storeconfigs !== false;
}

/** Whether Puppet ignored a collector when it last applied the machine's code. For 1.1.0, only the log tells. */
function lastRanWithoutSource(paths: Paths): boolean {
  const last = entries(paths, 'history').find((entry) => {
    const run = readRecord(entry);
    return isWholeRun(run) && resultOf(run) !== null && !run.fallback;
  });
  return last !== undefined && readLog(last).includes('without storeconfigs being set; the collection');
}

/** A `trial` or a plan settles nothing for the runs after it. */
export function guardCollectors(
  puppet: Puppet,
  options: StoreOptions & { paths: Paths },
  trial: boolean,
  workspace: Workspace,
): void {
  const plan = workspace.task === 'plan';
  const mayStop = lacksCollectorSource(puppet, options);
  const ranWithout = mayStop && lastRanWithoutSource(options.paths);
  workspace.put('collectors.json', JSON.stringify({ mayStop, ranWithout, plan, usual: !trial && !plan }));
}

const answer = z.object({
  collectors: z.array(z.object({ type: z.string(), file: z.nullable(z.string()), line: z.nullable(z.number()) })),
  losses: z.array(z.string()),
});

function listed(lines: readonly string[]): string[] {
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : [];
  return [...lines.slice(0, MAX_LISTED), ...more].map((line) => `  ${clip(line, 200)}`);
}

/** Why Puppet ended, if it had something to lose. Any other release would lose the same, so none may stand in. */
export function collectorsFailure({ dir }: Workspace, inRepository: Rewrite): Failure | undefined {
  const found = readJson(join(dir, 'losses.json'), answer);
  if (!found) return undefined;
  const collectors = found.collectors.map(({ type, file, line }) => {
    const name = type.replace(/(^|::)\w/g, (start) => start.toUpperCase());
    return `${name} <<| |>> at ${formatLocation({ file: file && inRepository(file), line })}`;
  });
  const message = [
    'These collectors have no source of exported resources:',
    ...listed(collectors),
    'So a run would delete what they may have collected before:',
    ...listed(found.losses),
  ];
  return new Failure('apply', message.join('\n'), {
    kind: 'no-collector-source',
    hint: `${WAYS_TO_COLLECT} To see all that would change then: papply plan --no-storeconfigs`,
    noFallback: true,
  });
}
