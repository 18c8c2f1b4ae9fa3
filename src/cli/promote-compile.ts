import { devNull } from 'node:os';
import type { CompileCheck } from '../operator/promote/round.js';
import { compileCheck } from '../operator/review/promotion/compile.js';
import { savedNodes } from '../operator/review/saved-facts/read.js';
import { type Given, resolveSettings } from '../settings/resolve.js';
import { listOptionsFrom } from './node-list-flags.js';
import { compileSettingFlags } from './promote-flags.js';
import { runOptions } from './run-options.js';

/** What `promote --facts` asks for. Bad facts or settings are refused here, before any server is asked. */
export function compileCheckFrom(facts: readonly string[], flags: Given['flags']): CompileCheck {
  // promote's own --repo and --wait are not the settings of those names.
  const given = Object.fromEntries(Object.entries(flags).filter(([name]) => name in compileSettingFlags));
  const resolved = resolveSettings({
    flags: { ...given, config: given.config ?? (process.env.PAPPLY_CONFIG || devNull) },
  });
  if (resolved.fileProblems[0]) throw resolved.fileProblems[0];
  return compileCheck({
    ...runOptions(resolved),
    nodes: savedNodes(facts),
    list: listOptionsFrom(flags),
    allowBroken: flags['allow-broken'] === true,
  });
}
