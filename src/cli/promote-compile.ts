import type { CompileCheck } from '../operator/promote/round.js';
import { compileCheck } from '../operator/review/promotion/compile.js';
import { savedNodes } from '../operator/review/saved-facts/read.js';
import type { Given } from '../settings/resolve.js';
import { compileSettingsFrom } from './compile-flags.js';
import { listOptionsFrom } from './node-list-flags.js';

/** What `promote --facts` asks for. Bad facts or settings are refused here, before any server is asked. */
export function compileCheckFrom(facts: readonly string[], flags: Given['flags']): CompileCheck {
  return compileCheck({
    ...compileSettingsFrom(flags),
    nodes: savedNodes(facts),
    list: listOptionsFrom(flags),
    allowBroken: flags['allow-broken'] === true,
  });
}
