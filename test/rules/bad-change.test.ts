import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { historyIn } from '../../src/code/git/history.js';
import { unansweredIn } from '../../src/rules/bad-change.js';
import { exec } from '../../src/system/process/process.js';
import { ModelRepository } from '../support/model-repository.js';
import { scratchDir } from '../support/scratch.js';

/** The same in real git. */
class RealRepository extends ModelRepository {
  #dir = scratchDir();
  #git = (args, input?) => execFileSync('git', ['--git-dir', this.#dir, ...args], { input, encoding: 'utf8' }).trim();
  history = historyIn((args, input) => exec('git', ['--git-dir', this.#dir, ...args], { input }));

  commit(parents, changes, message = 'Change') {
    if (parents.length === 0) this.#git(['init', '-q', '--bare', '--template=']);
    const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const ref = `refs/heads/c${this.commits.size}`;
    const files = { ...this.filesOf(parents[0]), ...changes };
    const script = [
      `commit ${ref}\ncommitter A <a@example.test> ${1_700_000_000 + this.commits.size} +0000\n${data(message)}`,
      ...parents.map((parent, index) => `${index ? 'merge' : 'from'} ${parent}\n`),
      ...Object.entries(changes).map(([path, text]) =>
        text === null ? `D ${path}\n` : `M 100644 inline ${path}\n${data(text)}`,
      ),
    ];
    this.#git(['fast-import', '--quiet'], script.join(''));
    const id = this.#git(['rev-parse', ref]);
    this.commits.set(id, { files });
    return id;
  }
}

const SITE = 'manifests/café site.pp';

describe.each([
  ['a model', ModelRepository],
  ['git', RealRepository],
])('in %s', (_, Repository) => {
  function story(badFiles = { [SITE]: 'bad', 'README.md': 'bad' }) {
    const repo = new Repository();
    const good = repo.commit([], { [SITE]: 'good', 'README.md': 'good', 'data/a.yaml': 'good' });
    const bad = repo.commit([good], badFiles);
    const on = (parent, changes, message?) => repo.commit([parent].flat(), changes, message);
    /** The names of those tips that still have the change. */
    const carriers = async (tips, change = {}) => {
      const found = [];
      for (const [name, tip] of Object.entries(tips))
        if (await unansweredIn(tip, { commit: bad, base: good, ...change }, repo.history)) found.push(name);
      return found;
    };
    return { repo, good, bad, on, carriers };
  }

  test('only a revert, an edit of its code, or a Fixes line answers a bad change', async () => {
    const { repo, good, bad, on, carriers } = story();
    const before = on(good, { [SITE]: 'before' });
    const side = on(good, { 'data/a.yaml': 'side' });
    const reverted = on(bad, { [SITE]: 'good' });
    const still = {
      bad,
      readme: on(bad, { 'README.md': 'new' }),
      otherFile: on(bad, { 'data/a.yaml': 'new' }),
      reworded: on(good, { [SITE]: 'bad' }, 'Better words'),
      rebased: on(side, { [SITE]: 'bad' }),
      merged: on([side, bad], { [SITE]: 'bad' }),
      mentioned: on(bad, {}, `This is no fix for ${bad}`),
      fixesAnother: on(bad, {}, `Subject\n\nFixes: ${good}`),
      fixesWhatCameBefore: on(on(before, { [SITE]: 'bad' }), {}, `Fixes: ${before}`),
      fixesTicket: on(bad, {}, 'Subject\n\nFixes: #12'),
    };
    const answered = {
      good,
      side,
      reverted,
      revertedTwice: on(reverted, { [SITE]: 'bad' }),
      edited: on(bad, { [SITE]: 'better' }),
      deleted: on(bad, { [SITE]: null }),
      amended: on(good, { [SITE]: 'better' }),
      namedWithNoColon: on(bad, {}, `Fixes ${bad.slice(0, 7)}`),
      namedAsReworded: on(still.reworded, {}, `Fixes: ${still.reworded}`),
      named: on(on(bad, {}, `Subject\n\nFixes: ${bad.slice(0, 7)} ("Bad")`), { 'README.md': 'new' }),
      namedAsTyped: on(bad, {}, `Subject\r\n\r\n* fixes: #12, ${bad.slice(0, 12).toUpperCase()}\r\n`),
    };
    expect(await carriers({ ...still, ...answered })).toEqual(Object.keys(still));
    expect(await unansweredIn(still.readme, { commit: bad.slice(0, 7), base: null }, repo.history)).toEqual([SITE]);
    expect(await carriers({ bad }, { commit: 'f'.repeat(40) })).toEqual([]);
  });

  test('a machine blames all of a push, and a person the one commit', async () => {
    const { good, bad: first, on, carriers } = story({ 'data/a.yaml': 'first' });
    const second = on(first, { [SITE]: 'second' });
    const tips = { first: on(second, { 'data/a.yaml': 'new' }), named: on(second, {}, `Fixes: ${first}`) };
    expect(await carriers(tips, { commit: second })).toEqual([]);
    expect(await carriers(tips, { commit: second, namedOn: second })).toEqual(['first', 'named']);
    const onSecond = on(second, { 'README.md': 'new' });
    const older = on(onSecond, { 'data/a.yaml': 'new' });
    expect(await carriers({ older }, { commit: onSecond, namedOn: onSecond })).toEqual(['older']);

    const readme = on(first, { 'README.md': 'new' });
    const later = { good, later: on(readme, { 'README.md': 'newer' }) };
    expect(await carriers(later, { commit: readme, namedOn: readme })).toEqual(['later']);
    expect(await carriers(later, { commit: readme, base: null })).toEqual(['later']);
    // With no code of its own, it is held back until there is other code.
    const withCode = { ...later, first, code: on(readme, { [SITE]: 'new' }), ci: on(readme, { '.gitlab-ci.yml': '' }) };
    expect(await carriers(withCode, { commit: readme, base: first })).toEqual(['later', 'ci']);
  });

  test('what lay on top of a commit when it was named answers it only if that was a revert', async () => {
    const { good, bad, on, carriers } = story();
    const edited = on(bad, { [SITE]: 'bad, and more' });
    const tips = { good, bad, edited, readme: on(edited, { 'README.md': 'new' }), fix: on(edited, { [SITE]: 'fix' }) };
    expect(await carriers(tips, { namedOn: edited })).toEqual(['bad', 'edited', 'readme']);
    expect(await carriers(tips, { namedOn: good })).toEqual(['bad']);

    const undone = on(bad, { [SITE]: 'good', 'README.md': 'good' });
    const reverted = on(edited, { [SITE]: 'more' }, `Revert\n\nThis reverts commit ${bad}.`);
    const redone = on(reverted, { [SITE]: 'bad, and more' }, `Reapply\n\nThis reverts commit ${reverted}.`);
    for (const [tip, expected] of [
      [undone, []],
      [reverted, []],
      [redone, ['tip']],
    ])
      expect(await carriers({ tip }, { namedOn: tip })).toEqual(expected);
  });

  test('a forced push answers nothing by dropping what lay on top of a commit, or by rewording a fix that failed', async () => {
    const { good, bad, on, carriers } = story();
    const first = on(bad, { [SITE]: 'bad, and more' });
    const second = on(first, { [SITE]: 'bad, and yet more' });
    const firstAgain = on(bad, { [SITE]: 'bad, and more' }, 'Other words');
    const still = {
      firstAgain,
      onBad: on(bad, {}),
      onFirst: on(first, {}),
      reworded: on(good, { [SITE]: 'bad' }, 'Other words'),
    };
    const fixed = on(first, { [SITE]: 'fix' });
    expect(await carriers({ ...still, fixed }, { namedOn: second })).toEqual(Object.keys(still));

    const [failedFix, reworded] = ['Fix', 'Better'].map((subject) => on(bad, {}, `${subject}\n\nFixes: ${bad}`));
    const again = on(reworded, {}, `Again\n\nFixes: ${bad}`);
    expect(await carriers({ reworded, again }, { commit: failedFix })).toEqual(['reworded']);

    const rebased = on(still.reworded, { [SITE]: 'bad, and more' });
    expect(await carriers({ rebased, older: still.reworded }, { commit: first, base: bad })).toEqual(['rebased']);
  });

  test('a tip that never made the change does not have it, although its files are the same', async () => {
    const { good, bad, on, carriers } = story({ [SITE]: 'bad', 'CHANGELOG.md': 'bad' });
    const reverted = on(bad, { [SITE]: 'good' });
    const redone = on(reverted, { [SITE]: 'bad' });
    expect(await carriers({ good, redone }, { namedOn: redone })).toEqual(['redone']);
    expect(await carriers({ good, reverted }, { namedOn: reverted })).toEqual([]);

    // A feature branch takes its own file away again.
    const added = on(good, { 'data/debug.yaml': 'on' });
    const removed = on(added, { 'data/debug.yaml': null });
    expect(await carriers({ other: on(good, { [SITE]: 'other' }) }, { commit: removed, base: added })).toEqual([]);
  });

  test('a page that Puppet serves is code, and a first commit has a change too', async () => {
    const page = 'modules/shop/files/README.md';
    const { good, bad, on, carriers } = story({ [page]: 'bad' });
    expect(await carriers({ same: on(bad, {}), edited: on(bad, { [page]: 'new' }) })).toEqual(['same']);
    const tips = { readme: on(good, { 'README.md': 'new' }), edited: on(good, { [SITE]: 'new' }) };
    expect(await carriers(tips, { commit: good, base: null })).toEqual(['readme']);
  });
});
