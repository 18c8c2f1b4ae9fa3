import { expect, test } from 'vitest';
import { splayDelay, splayFor } from '../../src/agent/splay.js';

test('a thousand machines spread evenly, and each keeps its delay', () => {
  const tenths = Array(10).fill(0);
  for (let number = 0; number < 1000; number++) tenths[Math.floor(splayFor(`web${number}`, 10))]++;
  expect(tenths).toHaveLength(10);
  expect(Math.min(...tenths)).toBeGreaterThan(70);
  expect(splayFor('web1', 1800)).toBeCloseTo(splayFor('web1', 10) * 180);
});

test('the default limit stays below the interval', () => {
  const delays = Array.from({ length: 500 }, (_, number) =>
    splayDelay({ splay: true, interval: 600, certname: `web${number}` }),
  );
  expect(Math.max(...delays)).toBeGreaterThan(500);
  expect(Math.max(...delays)).toBeLessThan(540);
});
