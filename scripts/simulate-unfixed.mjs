// Takes each fix out of the source in turn, and fails unless the simulation then finds a fault. No file is changed.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { importSource } from './import-source.mjs';

const MOST_HISTORIES = 20_000;
const SIMULATION = "export * from './test/simulation/history.ts'; export * from './test/simulation/oracle.ts';";

// Each copy of the source adds its own.
process.setMaxListeners(0);
const fixed = await importSource(SIMULATION);

/** What goes wrong without each fix, and its file, its text, and what takes the place of that. */
const FIXES = {
  'a failed refresh is forgotten': ['state/ledger/bad-changes.ts', 'if (failedKeys.every(isEntered))', 'if (true)'],
  'a rejection ends with any push': [
    'state/ledger/ledger.ts',
    '[...rejected, ...failedRefreshes].filter(',
    'failedRefreshes.filter(',
  ],
  'promote asks only about the tip itself': [
    'rules/promotion.ts',
    'isKnown || counts(change) ? await',
    'isKnown ? await',
  ],
  'a rewording answers a change': [
    'rules/bad-change.ts',
    '!hasCommit && !(await mayBeRewritten(tip, diff, history))',
    '!hasCommit',
  ],
  'a rollback ignores the commits on top': [
    'agent/rollback-target.ts',
    'if (commit === current.commit) return',
    'if (true) return',
  ],
  'a rollback takes a dropped commit for a fix': [
    'rules/bad-change.ts',
    '[asOf, commit, ...onTop.map((each) => each.commit)]',
    '[asOf]',
  ],
  'a reworded Fixes line counts as new': ['rules/bad-change.ts', '> times(old, name)', '> 0'],
  'a rebase from further back answers a change': [
    'rules/bad-change.ts',
    'if (!fork) return',
    'if (!fork || !(await history.contains(tip, from))) return',
  ],
  'a rollback goes by the order of its runs': [
    'agent/rollback-target.ts',
    'if (commit === current.commit) return',
    'if (applied ? applied.serial >= current.serial : isWanted) return',
  ],
  'naming a rejected commit does nothing': ['state/ledger/bad-changes.ts', 'if (!namedOn) return', 'if (true) return'],
  'a first run blames only a README': ['rules/bad-change.ts', ': !namedOn;', ': false;'],
  'the second run has no baseline': ['agent/health/baseline.ts', 'isNew || isUnfinished ?', 'isNew ?'],
  'no check-in at the start': ['agent/deploy.ts', 'current?.id !== release.id || !current.everGood', 'false'],
  'only one check-in at the start': ['agent/deploy.ts', ' || !current.everGood', ''],
  '--tolerate excuses a machine that began': [
    'operator/promote/proof.ts',
    "=== 'abstains' && !began",
    "=== 'abstains'",
  ],
  '--tolerate excuses a damaged check-in': ['rules/promotion.ts', "unreadable: 'delays'", "unreadable: 'abstains'"],
  'the soak goes by the clock': ['rules/evidence.ts', 'if (run.uptime) return', 'if (false) return'],
  'twins are hidden': ['store/one-name.ts', 'others.length > 0 ?', 'false ?'],
  'a new twin hides an older failure': ['rules/promotion.ts', 'objections.length > 0 || stale', 'true'],
  'a reinstall answers a rejection': [
    'rules/promotion.ts',
    "'change' in each ? !candidate.isPromoted(each.change.commit) : !stale",
    '!stale',
  ],
  'being stuck is quiet': ['operator/promote/round.ts', "'blocked' || stuck ||", "'blocked' ||"],
};

/** The simulation, over the source without this fix. */
function simulationWithout([file, text, replacement]) {
  const path = fileURLToPath(new URL(`../src/${file}`, import.meta.url));
  const parts = readFileSync(path, 'utf8').split(text);
  if (parts.length !== 2)
    throw new Error(`src/${file} must have this once, and has it ${parts.length - 1} times: ${text}`);
  const unfixed = { contents: parts.join(replacement), loader: 'ts' };
  const setup = (build) => build.onLoad({ filter: /\.ts$/ }, (module) => (module.path === path ? unfixed : undefined));
  return importSource(SIMULATION, [{ name: 'unfixed', setup }]);
}

/** The first line of the first story. A crash shows only that the substitution is wrong, so it is thrown. */
async function firstFault({ play, Violation }) {
  for (let seed = 1; seed <= MOST_HISTORIES; seed++) {
    try {
      await play(seed);
    } catch (error) {
      if (!(error instanceof Violation)) throw error;
      // It counts only if the same history goes well with the fix.
      await fixed.play(seed);
      return error.message.split('\n')[0];
    }
  }
  return undefined;
}

const words = process.argv.slice(2).join(' ');
const chosen = Object.entries(FIXES).filter(([name]) => name.includes(words));
if (chosen.length === 0) throw new Error(`No fault has "${words}" in its name.`);
for (const [name, fix] of chosen) {
  const fault = await firstFault(await simulationWithout(fix));
  console.log(`${name}\n  ${fault ?? `NOT FOUND in ${MOST_HISTORIES} histories`}`);
  if (!fault) process.exitCode = 1;
}
