import { expect, test } from 'vitest';
import { twinsOf } from '../../src/rules/installations.js';

const life = (began, lastSeen) => ({ began, lastSeen });

test('installations are twins once each has checked in after the other began', () => {
  const [first, second] = [life(0, 10), life(20, 20)];

  expect(twinsOf(second, [first])).toEqual({ twins: [], earlier: [first] });
  expect(twinsOf(life(0, 30), [second])).toEqual({ twins: [second], earlier: [] });
});

test('twins are the same whichever checked in last, and end with a reinstall of all', () => {
  const all = [life(0, 100), life(10, 20), life(50, 90)];

  for (const last of all) {
    const others = all.filter((each) => each !== last);
    expect(twinsOf(last, others).twins).toEqual(others);
  }
  expect(twinsOf(life(200, 300), all)).toEqual({ twins: [], earlier: [all[0], all[2], all[1]] });
});
