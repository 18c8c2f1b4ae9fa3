import { describe, expect, test } from 'vitest';
import { factNamed } from '../../../src/operator/review/facts.js';
import { pickResult } from '../../../src/operator/review/lookup.js';
import { nearMisses, parseResourceQuery } from '../../../src/operator/review/why.js';
import type { HieraLookup, LookupAnswer } from '../../../src/puppet/compile/lookup.js';

describe('why', () => {
  test.each([
    ['File[/etc/motd]', 'File', '/etc/motd'],
    ["file['/etc/motd']", 'File', '/etc/motd'],
    ['"FILE[ "/etc/a b" ]"', 'File', '/etc/a b'],
    ['::apache::vhost[shop]', 'Apache::Vhost', 'shop'],
    ['Exec[test [ -e x ]]', 'Exec', 'test [ -e x ]'],
    ['/Stage[main]/Web/Web::Site[a]/File[/etc/motd]/content:', 'File', '/etc/motd'],
    ['/etc/a[1]', undefined, '/etc/a[1]'],
    ['apache::mod', undefined, 'apache::mod'],
  ])('reads %s', (typed, type, title) => {
    expect(parseResourceQuery(typed)).toEqual({ type, title });
  });

  test.each(['', 'File[]', 'File[/etc/motd'])('refuses %j', (typed) => {
    expect(() => parseResourceQuery(typed)).toThrow(/names no resource/);
  });

  test.each([
    ['File[/etc/mtod]', ['File[motd]']],
    ['/etc/mtod', ['File[motd]']],
    ['Servcie[nginx]', ['Package[nginx]', 'Service[nginx]']],
    ['Service[ngnix]', ['Service[nginx]']],
    ['User[postgres]', []],
  ])('for %s suggests %j', (typed, near) => {
    const names = [
      { type: 'File', title: 'motd', paths: ['/etc/motd'] },
      { type: 'Package', title: 'nginx', paths: [] },
      { type: 'Service', title: 'nginx', paths: [] },
    ];
    expect(nearMisses(parseResourceQuery(typed), names)).toEqual(near);
  });
});

describe('lookup', () => {
  const result = (value: unknown) => (value === undefined ? null : { value, yaml: String(value) });
  const use = (by: string | null, value: unknown, automatic = false): HieraLookup => {
    return { by, automatic, file: 'a.pp', line: 1, merge: 'first', mergeFrom: null, levels: [], result: result(value) };
  };
  const parameter = (value: unknown, passed: boolean) => {
    return { class: 'Class[App]', passed, file: 'b.pp', line: 2, result: { value, yaml: String(value) } };
  };
  const settled = (answer: Partial<LookupAnswer>, request = {}) => {
    const whole: LookupAnswer = {
      uses: [use(null, undefined)],
      parameter: null,
      failure: null,
      keys: [],
      elsewhere: [],
      ...answer,
    };
    return pickResult({ key: 'app::port', ...request }, whole, 'web1');
  };

  test.each([false, 0, '', null])('counts %j as a value', (value) => {
    expect(settled({ uses: [use(null, value)] })).toMatchObject({ exitCode: 0, result: { value }, notes: [] });
  });

  test('names the classes that get another value', () => {
    expect(settled({ uses: [use('Class[A]', 1), use('Class[B]', 1), use('Class[C]', undefined)] }).notes).toEqual([
      'This is what Class[A] gets (a.pp:1).',
      'Class[C] gets nothing instead (a.pp:1).',
    ]);
  });

  test("gives a declaration's value only if no code asks Hiera, and no merge is named", () => {
    const passed = { parameter: parameter(9, true) };
    expect(settled({ ...passed, uses: [use(null, 1)] })).toMatchObject({ from: 'declaration', result: { value: 9 } });
    expect(settled({ ...passed, uses: [use(null, 1)] }, { merge: 'first' }).result?.value).toBe(1);
    expect(settled({ ...passed, uses: [use('Class[A]', 1)] })).toMatchObject({
      result: { value: 1 },
      notes: ['Class[App] has 9 instead (b.pp:2).'],
    });
  });

  test('says of a missing key what the class does, and what may have been meant', () => {
    const { exitCode, error } = settled({ parameter: parameter(80, false), keys: ['app::ports', 'other'] });
    expect(exitCode).toBe(1);
    expect(error?.hint).toBe('Class[App] uses its default, 80 (b.pp:2).\nDid you mean "app::ports"?');
  });
});

test('one fact is found by its dotted name, and a missing one is named', () => {
  const facts = { os: { release: { major: '12' } }, interfaces: { eth0: {}, 'eth0.100': { ips: ['a', 'b'] } } };
  expect(factNamed('os.release.major', facts)).toBe('12');
  expect(factNamed('interfaces.eth0.100.ips.1', facts)).toBe('b');
  expect(() => factNamed('os.relase.major', facts)).toThrow('no fact "os.relase.major"');
  expect(() => factNamed('os.release.major.0', facts)).toThrow('no fact');
});
