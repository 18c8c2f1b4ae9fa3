import { expect, test } from 'vitest';
import { pinJob, unpinJob } from '../../../../src/operator/fleet/jobs/steer.js';

const pinTo = (ref, at = '2026-12-25T10:00:00Z') => ({ ref, by: 'ann', at, until: null });
/** A host that answers as 1.0.0 does, with no `was`, and whose pin becomes `after`. */
function host(pin, after) {
  return {
    ask: async () => ({ pin }),
    async act() {
      pin = after;
      return { pin };
    },
  };
}

test.each([
  ['a first pin', pinJob('v2'), null, pinTo('v2'), 'changed'],
  ['a pin over another', pinJob('v2'), pinTo('v1'), pinTo('v2'), 'changed'],
  ['the same pin again', pinJob('v1'), pinTo('v1'), pinTo('v1', '2026-12-25T11:00:00Z'), 'unchanged'],
  ['an unpin', unpinJob, pinTo('v1'), null, 'changed'],
  ['an unpin of nothing', unpinJob, null, null, 'unchanged'],
])('%s says what was there, and whether it changed', async (_, job, was, pin, outcome) => {
  expect(await job(host(was, pin))).toMatchObject({ outcome, was, pin });
});
