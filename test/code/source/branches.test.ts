import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chooseBranch, environmentName } from '../../../src/code/source/branches.js';
import { holds } from '../../support/property.js';

const choose = (named, branches, environments = {}) =>
  chooseBranch(
    named,
    { branches: new Map(branches.map((name) => [name, 'abc'])), tags: new Map() },
    { url: 'repo', environments },
  );

test('any branch gives an environment that Puppet accepts, and that finds the branch again', () => {
  holds(
    fc.property(fc.string({ unit: 'grapheme', minLength: 1 }), (branch) => {
      const environment = environmentName(branch);
      expect(environment).toMatch(/^\w+$/);
      expect(environment).toHaveLength([...branch].length);
      expect(choose({ environment }, [branch]).branch).toBe(branch);
    }),
  );
});

test('an exact name wins over inexact ones, and a mapping over both', () => {
  const branches = ['a/b', 'a-b', 'a_b', 'master'];
  expect(choose({ environment: 'a_b' }, branches).branch).toBe('a_b');
  expect(choose({ environment: 'a_b' }, branches, { a_b: 'master' }).branch).toBe('master');
  expect(() => choose({ environment: 'constructor' }, branches)).toThrow('no branch for the environment');
});

test('a name that the repository lacks is told from one that is in doubt by the kind of its failure', () => {
  const kind = (kind: string) => expect.objectContaining({ kind });
  expect(() => choose({ branch: 'mian' }, ['main'])).toThrow(kind('no-such-code'));
  expect(() => choose({ environment: 'mian' }, ['main'])).toThrow(kind('no-such-code'));
  expect(() => choose({ environment: 'a_b' }, ['a/b', 'a-b'])).toThrow(kind('other'));
});

test('an empty repository is told from one whose HEAD names no branch', () => {
  expect(() => choose({}, [])).toThrow(
    expect.objectContaining({ message: 'repo has no branches yet.', hint: expect.stringMatching(/^Push/) }),
  );
  expect(() => choose({}, ['main'])).toThrow(expect.objectContaining({ hint: expect.stringContaining('--branch') }));
});
