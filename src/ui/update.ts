import type { Problem } from '../operator/update/candidates.js';
import type { Delta } from '../operator/update/effects.js';
import type { UpdatePlan } from '../operator/update/plan.js';
import type { Updated } from '../operator/update/update.js';
import { groupBy } from '../system/group-by.js';
import { clip, oneLine, plural, printable, shortCommit, someOf } from '../system/text/text.js';
import { wrapped } from './wrap.js';

const MAX_SHOWN = { machines: 20, resources: 8, names: 5 };

function capped(lines: readonly string[], most: number, indent = ''): string[] {
  const rest = lines.length - most;
  return rest > 1 ? [...lines.slice(0, most), `${indent}and ${rest} more (see --json)`] : [...lines];
}

function deltaLines({ gains, loses, changes }: Delta): string[] {
  const signed = (sign: string, refs: readonly string[]): string[] =>
    capped(
      refs.map((ref) => `    ${sign} ${clip(oneLine(ref), 200)}`),
      MAX_SHOWN.resources,
      '      ',
    );
  return [...signed('-', loses), ...signed('+', gains), ...signed('~', changes)];
}

const namesOf = (nodes: readonly string[]): string => someOf(nodes, MAX_SHOWN.names);

function section(title: string, blocks: readonly string[][]): string[] {
  const texts = blocks.map(([names = '', ...lines]) => [wrapped(names, 2), ...lines].join('\n'));
  return texts.length > 0 ? [[title, ...capped(texts, MAX_SHOWN.machines, '  ')].join('\n')] : [];
}

export function effectsText({ exporters, collectors, queries, problems }: UpdatePlan): string {
  const quiet = exporters.filter((each) => deltaLines(each).length === 0).map(({ node }) => node);
  // One block for all that a machine has under one hint, and for all machines that have the same.
  const texts = groupBy(problems, ({ node, hint }) => `${node} ${hint}`).map((same) => ({
    node: same[0].node,
    text: [
      ...capped(
        same.map(({ message }) => message),
        MAX_SHOWN.resources,
      ),
      same[0].hint,
    ]
      .filter(Boolean)
      .join('\n'),
  }));
  const alike = groupBy(texts, ({ text }) => text);
  const parts = [
    ...section('Exports', [
      ...exporters.map((each) => [each.node, ...deltaLines(each)]).filter(({ length }) => length > 1),
      ...(quiet.length > 0 ? [[namesOf(quiet), '    ~ only its facts, classes or collectors changed']] : []),
    ]),
    ...section('Collected by', [
      ...groupBy(collectors, ({ nodes }) => nodes.join()).map((same) => [
        namesOf(same[0].nodes),
        ...same.flatMap(deltaLines),
      ]),
      ...queries.map(({ nodes, query }) => [namesOf(nodes), wrapped(`~ ${oneLine(query, 200)}`, 4)]),
    ]),
    ...section(
      'Problems',
      alike.map((same) => [namesOf(same.map(({ node }) => node)), wrapped(same[0].text, 4)]),
    ),
  ];
  return printable(parts.join('\n\n'));
}

function endOf({ branch, commit, changed, concerns, problems }: Updated): string {
  if (commit) return `Pushed ${shortCommit(commit)} to ${branch}.`;
  if (!changed) return problems.length > 0 ? 'Nothing was pushed.' : 'Nothing had to change.';
  return [
    'Nothing was pushed, since this is a dry run.',
    ...(concerns.length > 0 ? ['An update would ask first:', ...concerns] : []),
  ].join('\n');
}

/** `isShown` says that the effects were printed with a question. */
export function updateText(updated: Updated, isShown: boolean): string {
  const { accepted, compiled, problems } = updated;
  const troubled = new Set(problems.map(({ node }) => node)).size;
  const counts = `${plural(accepted, 'machine')}: ${compiled} compiled${troubled > 0 ? `, ${troubled} with a problem` : ''}.`;
  return [!isShown && effectsText(updated), wrapped(printable(`${counts} ${endOf(updated)}`))]
    .filter(Boolean)
    .join('\n\n');
}

/** For a chat channel, where a message could quote too much of the code. */
export const PROBLEM_WORDS: Record<Problem['kind'], string> = {
  'no-facts': 'it has sent no facts',
  'bad-facts': 'its facts are damaged, or not signed by its key',
  held: 'one of its pinned facts has changed',
  code: 'its code is not available',
  compile: 'its catalog does not compile',
  refused: 'the policy or a limit refuses its exports',
  breaks: "its exports would break another machine's catalog",
  duplicate: 'another machine exports the same resource',
};
