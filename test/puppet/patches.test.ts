import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const files = readdirSync('src/puppet', { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.rb') && name !== 'ruby/patch.rb')
  .map((name) => ({ name, code: readFileSync(`src/puppet/${name}`, 'utf8').replace(/^ *#.*/gm, '') }));

/** Ruby's ways to change a class or an object that is someone else's. */
const BYPASS = [
  /\b(prepend|refine|(?<=^ *)alias|alias_method|(class|module|instance)_(eval|exec)|define_singleton_method)\b/,
  /\b((instance|class)_variable_set|const_set|remove_method|undef_method)\b|\.(extend|include|define_method)\b(?!\?)/,
  /\b(send|__send__)\(:|\bdef (?!self\.)[\w:]+\.|^ *class << (?!self$)/,
  // A class of Puppet's that is opened again, as opposed to a new subclass.
  /^ *(class|module) (::)?(Puppet|Facter)\b(?!.* < )/,
];
const bypassesIn = (code) => code.split('\n').filter((line) => BYPASS.some((pattern) => pattern.test(line)));

test('nothing changes Puppet or Facter except through the guard', () => {
  expect(files.flatMap(({ name, code }) => bypassesIn(code).map((line) => `${name}: ${line.trim()}`))).toEqual([
    // A class that a guarded method has just made, three hashes and a module of papply's own, and a hook that Ruby offers.
    expect.stringMatching(/^ruby\/node-list.rb: .*\.extend\(Partial\)/),
    expect.stringMatching(/^compile\/ruby\/evaluation.rb: super.prepend\(LegacyFunction\)/),
    expect.stringMatching(/^compile\/ruby\/legacy-facts.rb: .*\.extend\(NotesWhatIsMissing\)/),
    expect.stringMatching(/^compile\/ruby\/unopened.rb: Encrypted.singleton_class.prepend/),
    expect.stringMatching(/^ruby\/required\/server.rb: .*\.extend\(NamesWhatIsMissing\)/),
    expect.stringMatching(/^ruby\/speed\/tweaks.rb: RubyVM::InstructionSequence.define_singleton_method\(:load_iseq\)/),
  ]);
});

test.each([
  'Puppet::Type.prepend(Mine)',
  'Puppet::Type.include(Mine)',
  'Puppet::Type.send(:include, Mine)',
  'Puppet::Type.class_eval do',
  'class Puppet::Type',
  'class << Facter',
  '  alias old_run run',
  'def Puppet.version',
  'scope.instance_variable_set(:@parent, mine)',
])('that check would find: %s', (line) => {
  expect(bypassesIn(line)).toEqual([line]);
});

test('every patch is made for some task', () => {
  const users = ['workspace', 'launch', 'describe'].map((name) => readFileSync(`src/puppet/${name}.ts`, 'utf8')).join();
  const patches = files.flatMap(({ name }) => name.match(/(required|optional|speed)\/[\w-]+/g) ?? []);
  expect(patches.filter((name) => !users.includes(`'${name}`))).toEqual([]);
});

test("a patch's folder says what happens when it does not fit", () => {
  const inRun = files.filter(({ name }) => name.startsWith('ruby/'));
  expect(inRun.length).toBeGreaterThan(15);
  for (const { name, code } of inRun) {
    const kinds = new Set(code.match(/(?<=Patch\.)(required|optional|speed)\b/g));
    expect([...kinds], name).toEqual(name.match(/(?<=\/)(required|optional|speed)(?=\/)/g) ?? []);
  }
});
