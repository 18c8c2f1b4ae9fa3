import { expect, test } from 'vitest';
import { play } from './history.js';

const COUNT = Number(process.env.SIMULATIONS ?? 300);
const FIRST_SEED = Number(process.env.SIMULATION_SEED ?? 1);

/** The least share of histories in which each must happen, or the promises could be kept by doing nothing. */
const FLOORS = {
  'promoted in the chaos': 0.1,
  'promoted with --tolerate': 0.15,
  blocked: 0.4,
  stuck: 0.3,
  'had to arrive by itself': 0.1,
  'arrived by itself': 0.4,
  'arrived by the hints': 0.2,
  twins: 0.15,
  reinstalled: 0.1,
  'damaged check-in': 0.05,
  'fails to refresh': 0.05,
  'kills the machine': 0.05,
  'went back by itself': 0.05,
  'is rolled back': 0.2,
  'rollback of a commit under others': 0.03,
  lifted: 0.1,
};
const MOST_EXCEPTIONS = 0.04;
/** With fewer histories, as when one is played again, the shares say nothing. */
const ENOUGH = 300;

test('production never gets a change that failed, and a good commit arrives or somebody is told', async () => {
  const counts = {};
  for (let seed = FIRST_SEED; seed < FIRST_SEED + COUNT; seed++)
    for (const note of await play(seed)) counts[note] = (counts[note] ?? 0) + 1;
  if (process.env.SIMULATIONS) console.table(Object.fromEntries(Object.entries(counts).sort()));

  expect(counts.promoted).toBe(COUNT);
  if (COUNT < ENOUGH) return;
  for (const [note, floor] of Object.entries(FLOORS)) expect(counts[note] / COUNT, note).toBeGreaterThan(floor);
  const exceptions = Object.keys(counts).filter((note) => note.startsWith('exception'));
  expect(exceptions.reduce((sum, note) => sum + counts[note], 0) / COUNT).toBeLessThan(MOST_EXCEPTIONS);
}, 0);
