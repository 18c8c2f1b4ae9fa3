import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseData } from '../../../src/operator/secrets/document.js';
import { formatKey, parseKey } from '../../../src/operator/secrets/key.js';
import { withValue } from '../../../src/operator/secrets/splice.js';
import { holds } from '../../support/property.js';

const VALUE = 'ENC[AGE,db.1,YQ==]';
const set = (text, key) => withValue(parseData('a.yaml', text), parseKey(key), VALUE).replace(VALUE, 'V');

test.each([
  ['', 'a::b', 'a::b: V\n'],
  ['\ufeff', 'a', '\ufeffa: V\n'],
  ['# note', 'a.b', '# note\na:\n  b: V\n'],
  ['---\n# note\n...\n', 'a', '---\n# note\na: V\n...\n'],
  ['--- {}\n', 'a.0', '--- {"a": ["V"]}\n'],
  ['\ufeffa: 1 # one\r\n...\r\n', 'b.c', '\ufeffa: 1 # one\r\nb:\r\n  c: V\r\n...\r\n'],
  ['a: 1\rb: 2\r', 'c', 'a: 1\rb: 2\rc: V\r'],
  ["a: &x 'old'  # note\nb: *x", 'a', 'a: &x V  # note\nb: *x'],
  ['a: &x old\nb: *x\n', 'b', 'a: &x old\nb: V\n'],
  ['a: | # note\n  one\n  two\n\nb: 1\n', 'a', 'a: V # note\n\nb: 1\n'],
  ['a: |+\n  one\n\n', 'b', 'a: |+\n  one\n\nb: V\n'],
  ['a:\nb: 1\n', 'a', 'a: V\nb: 1\n'],
  ['a: # note\nb: 1\n', 'a', 'a: V # note\nb: 1\n'],
  ['a: # note\nb: 1\n', 'a.on', 'a: # note\n  "on": V\nb: 1\n'],
  ['a:\n    b: 1\n\n# next\nc: 1\n', 'a."x.y"', 'a:\n    b: 1\n    "x.y": V\n\n# next\nc: 1\n'],
  ['a: { b: 1, c: [x, y] }\n', 'a.c.1', 'a: { b: 1, c: [x, "V"] }\n'],
  ['a: { b: 1, } # note\n', 'a.c', 'a: { b: 1, "c": "V", } # note\n'],
  ['a:\n- name: x\nb: 1\n', 'a.0.key', 'a:\n- name: x\n  key: V\nb: 1\n'],
  ['a:\n- name: x\n', 'a.1.key', 'a:\n- name: x\n- key: V\n'],
  ['a: &x {b: 1}\nc:\n  <<: *x\n', 'c.b', 'a: &x {b: 1}\nc:\n  <<: *x\n  b: V\n'],
])('in %j, setting %s gives %j', (before, key, after) => {
  expect(set(before, key)).toBe(after);
});

test.each([
  ['a: 1\na: 2\n', 'a', 'it has a twice, on lines 1 and 2'],
  ['a: {b: 1}\n', 'a', 'it is a hash or a list'],
  ['a: 1\n', 'a.b', 'a is not a hash'],
  ['a:\n  x.y: {b: 1}\n', 'a.x.y.b', 'a has a key with dots in it'],
  ['- 1\n', 'a', 'the file is not a hash'],
  ['a: [1]\n', 'a.2', 'a is a list of 1'],
  ['a: &x {b: 1}\nc: *x\n', 'c.b', 'from a YAML alias'],
  ['a: &x {b: {d: 1}}\nc: {<<: *x}\n', 'c.b.e', 'from a YAML alias'],
  ['a: !binary YQ==\n', 'a', 'has a YAML tag'],
  ['a: |\n  one', 'b', 'its last line has no newline'],
  ['a: {b}\n', 'a.b', 'cannot safely change'],
  ['a: 1\n---\nb: 1\n', 'a', 'line 2: a second document'],
  ['a:\n\tb: 1\n', 'a', 'line 2: Tabs'],
  ['', 'a..b', 'not a Hiera key'],
  ['', '', 'not a Hiera key'],
])('in %j, setting %j is refused', (before, key, why) => {
  expect(() => set(before, key)).toThrow(why);
});

const name = fc.constantFrom('a', 'b', 'shop::db', 'x.y', 'yes', 'two words', 'é', "it's");
const scalar = fc.oneof(fc.integer(), fc.constantFrom(null, true, '', 'one\ntwo\n', 'a # b', 'long '.repeat(30)));
const { hash } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie('value'), { maxLength: 3 }), tie('hash')),
  hash: fc.dictionary(name, tie('value'), { maxKeys: 4, noNullPrototype: true }),
}));
const style = fc.record({
  indent: fc.constantFrom(2, 4),
  indentSeq: fc.boolean(),
  collectionStyle: fc.constantFrom('any', 'any', 'flow'),
  defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'BLOCK_FOLDED'),
  defaultKeyType: fc.constant('PLAIN'),
  nullStr: fc.constantFrom('~', 'null'),
});

/** Every place where a value can be set: each scalar, and a new item in each collection. */
function placesIn(value, path = []) {
  if (value === null) return [path, [...path, 'new']];
  if (typeof value !== 'object') return [path];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  const added = [...path, Array.isArray(value) ? value.length : 'new'];
  return [added, [...added, 'deep'], ...entries.flatMap(([key, each]) => placesIn(each, [...path, key]))];
}

test('whatever the style, a value can be read back, and all other values and lines stay', () => {
  holds(
    fc.property(hash, style, fc.nat(), fc.constantFrom('\n', '\r\n'), (data, options, pick, newline) => {
      const before = `# top\n---\n${stringify(data, options)}# end\n`.replaceAll('\n', newline);
      const places = placesIn(data);
      const path = places[pick % places.length];
      const after = withValue(parseData('a.yaml', before), parseKey(formatKey(path)), VALUE);

      const wanted = structuredClone(data);
      let parent = wanted;
      for (const key of path.slice(0, -1)) parent = parent[key] ??= {};
      const old = parent[path.at(-1)];
      parent[path.at(-1)] = VALUE;
      expect(parse(after)).toEqual(wanted);

      // One stretch of text differs, and it held no more than the old value.
      let [start, end] = [0, 0];
      while (start < before.length && before[start] === after[start]) start++;
      while (end < before.length - start && before.at(-1 - end) === after.at(-1 - end)) end++;
      const lost =
        before
          .slice(start, before.length - end)
          .replaceAll('\\n', ' ')
          .match(/\w+/g) ?? [];
      for (const word of lost) expect(`${old ?? 'null'} 1 2 4`).toContain(word);
      expect(after.replaceAll(newline, '')).not.toMatch(/[\r\n]/);
    }),
    1000,
  );
});
