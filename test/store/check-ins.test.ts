import { expect, test } from 'vitest';
import { checkInText, withFirstRuns } from '../../src/store/check-in-file.js';

test('a check-in is plain JSON, whose first runs can be read without the rest', () => {
  const runs = ['one\n,', 'two]}', 'three'].map((subject) => ({ subject }));
  const checkIn = { runs, certname: 'web1' };
  const text = checkInText(checkIn);
  const read = (saved, count) => JSON.parse(withFirstRuns(Buffer.from(saved), count));

  expect([JSON.parse(text), read(text, 3), read(text, Infinity)]).toEqual([checkIn, checkIn, checkIn]);
  expect(read(text, 2)).toEqual({ ...checkIn, runs: runs.slice(0, 2) });
  expect(read(`${JSON.stringify(checkIn, null, 2)}\n`, 1)).toEqual(checkIn);
  expect(read(checkInText({ ...checkIn, runs: [] }), 1).runs).toEqual([]);
  expect(() => read(text.slice(0, -9), 1)).toThrow(SyntaxError);
});
