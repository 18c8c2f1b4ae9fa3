import { expect, test } from 'vitest';
import { parseAnswer } from '../../src/classify/answer.js';

test.each([
  ['environment: 1.10\nclasses: [a]', '1.10', true],
  ['{"environment": null, "classes": {"a": null}}', undefined, true],
  ['---\n:environment: prod\n:classes:\n:parameters: ~\n', 'prod', false],
  ['{}', undefined, false],
])('%j is understood', (said, environment, hasClasses) => {
  expect(parseAnswer(said, 'enc')).toMatchObject({ environment, hasClasses });
});

test.each([
  [' \n', 'empty answer'],
  ['- a', 'not a mapping'],
  ['null', 'not a mapping'],
  ['a: [', 'neither YAML nor JSON'],
  ['classes: role', '"classes" as something other than a list or a mapping'],
  ['environment: [a]', '"environment" as something other than a name'],
])('%j is refused', (said, problem) => {
  expect(() => parseAnswer(said, 'enc')).toThrow(problem);
});
