import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Failure } from '../system/failure.js';
import { ensureDir, readIfExists, remove } from '../system/files/files.js';
import checkout from './ruby/checkout.rb';
import classifier from './ruby/classifier.rb';
import load from './ruby/load.rb';
import newFiles from './ruby/optional/new-files.rb';
import noexec from './ruby/optional/noexec.rb';
import refreshes from './ruby/optional/refreshes.rb';
import strays from './ruby/optional/strays.rb';
import patch from './ruby/patch.rb';
import catalog from './ruby/plugins/catalog.rb';
import facts from './ruby/plugins/facts.rb';
import noCatalog from './ruby/plugins/no-catalog.rb';
import node from './ruby/plugins/node.rb';
import report from './ruby/plugins/report.rb';
import hieraPaths from './ruby/required/hiera-paths.rb';
import innerFacts from './ruby/required/inner-facts.rb';
import manifest from './ruby/required/manifest.rb';
import preview from './ruby/required/preview.rb';
import puppetdb from './ruby/required/puppetdb.rb';
import server from './ruby/required/server.rb';
import settings from './ruby/required/settings.rb';
import stop from './ruby/required/stop.rb';
import trusted from './ruby/required/trusted.rb';
import workspace from './ruby/workspace.rb';

/** The private folder of one Puppet run. It holds papply's Ruby, and the files that the two pass to each other. */
export interface Workspace {
  dir: string;
  task: PuppetTask;
  /** Writes a file into it, and returns the path. */
  put(name: string, text: string): string;
}

const FILES = {
  'ruby/checkout.rb': checkout,
  'ruby/classifier.rb': classifier,
  'ruby/load.rb': load,
  'ruby/patch.rb': patch,
  'ruby/workspace.rb': workspace,
  'lib/puppet/reports/papply.rb': report,
  'lib/puppet/indirector/node/papply.rb': node,
  'lib/puppet/indirector/facts/papply.rb': facts,
  'lib/puppet/indirector/catalog/papply.rb': catalog,
  'lib/puppet/indirector/catalog/papply_none.rb': noCatalog,
};

const REPORT = { settings, puppetdb };
const FACTS = { ...REPORT, noexec, trusted, innerFacts };
const COMPILE = { innerFacts, server, hieraPaths, strays, manifest };
const RUN = { ...FACTS, ...COMPILE, refreshes, stop };

/** The patches of Puppet that each task needs, in the order in which they are made. See ruby/patch.rb. */
const PATCHES = {
  run: RUN,
  plan: { ...RUN, preview, newFiles },
  facts: FACTS,
  compile: COMPILE,
  failureReport: REPORT,
};

/** What Puppet is started for. */
type PuppetTask = keyof typeof PATCHES;

/** `dir` is the same in every run, which the lock makes safe. */
export async function withWorkspace<T>(
  dir: string,
  task: PuppetTask,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  remove(dir);
  ensureDir(dir);
  const put = (name: string, text: string): string => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
    return join(dir, name);
  };
  try {
    for (const [name, text] of Object.entries(FILES)) put(name, text);
    const patches = Object.entries(PATCHES[task]).map(([name, text]) => put(`ruby/patches/${name}.rb`, text));
    put('patches.json', JSON.stringify(patches));
    return await work({ dir, task, put });
  } finally {
    remove(dir);
  }
}

/** Why Puppet ended, if a required patch does not fit it. */
export function unsupportedPuppet({ dir }: Workspace): Failure | undefined {
  const reason = readIfExists(join(dir, 'unsupported'));
  if (reason === undefined) return undefined;
  return new Failure('apply', reason, {
    hint: 'Nothing was applied. Upgrade papply, or go back to the version of Puppet that worked.',
    noFallback: true,
  });
}
