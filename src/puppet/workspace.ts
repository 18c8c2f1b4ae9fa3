import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ensureDir, remove } from '../system/files/files.js';
import catalog from './ruby/catalog.rb';
import checkout from './ruby/checkout.rb';
import facts from './ruby/facts.rb';
import hieraPaths from './ruby/hiera-paths.rb';
import hooks from './ruby/hooks.rb';
import innerFacts from './ruby/inner-facts.rb';
import newFiles from './ruby/new-files.rb';
import noCatalog from './ruby/no-catalog.rb';
import node from './ruby/node.rb';
import noexec from './ruby/noexec.rb';
import preview from './ruby/preview.rb';
import refreshes from './ruby/refreshes.rb';
import report from './ruby/report.rb';
import server from './ruby/server.rb';
import settings from './ruby/settings.rb';
import stop from './ruby/stop.rb';
import strays from './ruby/strays.rb';
import trusted from './ruby/trusted.rb';

/** The private folder of one Puppet run. papply's plugins find their files by their own place in it. */
export interface Workspace {
  dir: string;
  /** Writes a file into it, and returns the path. */
  put(name: string, text: string): string;
}

const PLUGINS = {
  'reports/papply.rb': report,
  'indirector/node/papply.rb': node,
  'indirector/node/papply_preview.rb': preview,
  'indirector/facts/papply.rb': facts,
  'indirector/catalog/papply.rb': catalog,
  'indirector/catalog/papply_none.rb': noCatalog,
  'papply_hooks.rb': hooks,
  'papply_settings.rb': settings,
  'papply_noexec.rb': noexec,
  'papply_trusted.rb': trusted,
  'papply_inner_facts.rb': innerFacts,
  'papply_server.rb': server,
  'papply_refreshes.rb': refreshes,
  'papply_stop.rb': stop,
  'papply_new_files.rb': newFiles,
  'papply_checkout.rb': checkout,
  'papply_hiera_paths.rb': hieraPaths,
  'papply_strays.rb': strays,
};

/** `dir` is the same in every run, which the lock makes safe. */
export async function withWorkspace<T>(dir: string, work: (workspace: Workspace) => Promise<T>): Promise<T> {
  remove(dir);
  ensureDir(dir);
  const put = (name: string, text: string): string => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
    return join(dir, name);
  };
  try {
    for (const [name, text] of Object.entries(PLUGINS)) put(`lib/puppet/${name}`, text);
    return await work({ dir, put });
  } finally {
    remove(dir);
  }
}
