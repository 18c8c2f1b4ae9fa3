import { join } from 'node:path';
import { attempt, ensureDir, listDir, remove } from '../system/files.js';
import type { Install } from './install.js';
import launcher from './ruby/launcher.rb';
import type { Workspace } from './workspace.js';

export interface LaunchOptions {
  stock: boolean;
  stateDir: string;
}

/** The bytecode cache for this Puppet and Ruby. Those of earlier ones go, which bounds it. */
function bytecodeDir(install: Install, stateDir: string): string {
  const root = ensureDir(join(ensureDir(join(stateDir, 'cache')), 'bytecode'));
  for (const name of listDir(root)) if (name !== install.key) remove(join(root, name));
  return ensureDir(join(root, install.key));
}

/** The words that stand for `puppet` on a command line. */
export function puppetCommand(install: Install, options: LaunchOptions, { put }: Workspace): string[] {
  if (options.stock || !install.ruby) return [install.executable];
  const cache = attempt(() => bytecodeDir(install, options.stateDir)) ?? '';
  return [install.ruby.program, put('launcher.rb', launcher), cache, install.ruby.script];
}
