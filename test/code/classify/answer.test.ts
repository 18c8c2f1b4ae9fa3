import { expect, test } from 'vitest';
import { parseAnswer } from '../../../src/code/classify/answer.js';

test.each([
  ['environment: 1.10\nclasses: [a]', '1.10', true],
  ['{"environment": null, "classes": {"a": null}}', undefined, true],
  ['---\n:environment: prod\n:classes:\n:parameters: ~\n', 'prod', false],
  ['{\n\t"environment": 7,\n\t"classes": ["a"]\n}', '7', true],
  ['a: &a {environment: a, classes: [x]}\nb: &b {environment: b}\n<<: [*b, *a]', 'b', true],
  ['a: &a {environment: a}\nenvironment: own\n<<: *a', 'own', false],
  ['{}', undefined, false],
])('%j is understood', (said, environment, hasClasses) => {
  expect(parseAnswer(Buffer.from(said), 'enc')).toMatchObject({ environment, hasClasses });
});

test.each([
  [' \n', 'empty answer'],
  ['- a', 'not a mapping'],
  ['null', 'not a mapping'],
  ['a: [', 'neither YAML nor JSON'],
  ['classes: *none', 'has no anchor'],
  [
    Array.from({ length: 30 }, (_, n) => `a${n}: &a${n} [${n ? `*a${n - 1}, *a${n - 1}` : 'x'}]`).join('\n'),
    'a million values',
  ],
  ['a: 1\n---\nb: 2', 'line 2: a second document'],
  [`a: 1\nb: ${'['.repeat(300)}`, 'line 2: this is nested too deeply'],
  ['classes: role', '"classes" as something other than a list or a mapping'],
  ['environment: [a]', '"environment" as something other than a name'],
])('%j is refused', (said, problem) => {
  expect(() => parseAnswer(Buffer.from(said), 'enc')).toThrow(problem);
});
