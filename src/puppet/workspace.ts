import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ensureDir, remove } from '../system/files/files.js';
import checkout from './ruby/checkout.rb';
import hooks from './ruby/hooks.rb';
import newFiles from './ruby/optional/new-files.rb';
import noexec from './ruby/optional/noexec.rb';
import refreshes from './ruby/optional/refreshes.rb';
import strays from './ruby/optional/strays.rb';
import catalog from './ruby/plugins/catalog.rb';
import facts from './ruby/plugins/facts.rb';
import noCatalog from './ruby/plugins/no-catalog.rb';
import node from './ruby/plugins/node.rb';
import report from './ruby/plugins/report.rb';
import hieraPaths from './ruby/required/hiera-paths.rb';
import innerFacts from './ruby/required/inner-facts.rb';
import preview from './ruby/required/preview.rb';
import server from './ruby/required/server.rb';
import settings from './ruby/required/settings.rb';
import stop from './ruby/required/stop.rb';
import trusted from './ruby/required/trusted.rb';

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
