import { Failure } from '../../../system/failure.js';
import { plural } from '../../../system/text/text.js';
import type { NodeDiff, NodeState } from './verdict.js';

interface Findings {
  nodes: readonly Pick<NodeDiff, 'state' | 'catalog'>[];
  syntaxErrors: readonly string[];
}

const ofCode = (message: string, hint?: string): Failure =>
  new Failure('compile', `The code is at fault: ${message}`, { kind: 'bad-code', hint });
const ofSetup = (message: string, hint: string): Failure =>
  new Failure('compile', `The set-up is at fault: ${message}`, { kind: 'bad-setup', hint });

/** Why a change does not pass, if it does not. Only catalogs are evidence, so a lack of bad news is not enough. */
export function refusalOf({ nodes, syntaxErrors }: Findings, allowBroken: boolean): Failure | undefined {
  const count = (wanted: NodeState): number => nodes.filter(({ state }) => state === wanted).length;
  const [broken, notCompared, alreadyBroken] = [count('broken'), count('not-compared'), count('already-broken')];
  if (broken > 0) return ofCode(`this change breaks ${plural(broken, 'node')}.`);
  if (syntaxErrors.length > 0) return ofCode(`${plural(syntaxErrors.length, 'changed file')} cannot be parsed.`);
  if (notCompared > 0)
    // What is missing on both sides may be missing on the machines too.
    return new Failure(
      'compile',
      `The set-up or the code is at fault: ${plural(notCompared, 'node')} could not be compared.`,
      {
        kind: 'bad-setup',
        hint: 'If a name was not found, check its spelling. Otherwise give this command what the\nmachines have: their Puppet, modules, gems and classifier.',
      },
    );
  const comparedAny = nodes.some(({ catalog }) => catalog === 'compiled');
  const old = `${plural(alreadyBroken, 'node')} failed before this change too`;
  if (alreadyBroken > 0 && !comparedAny)
    return ofCode(`${old}, and nothing was compared.`, 'Fix that, or add the facts of a node that compiles.');
  if (alreadyBroken > 0 && !allowBroken) return ofCode(`${old}.`, 'Fix that, or accept it with --allow-broken.');
  if (comparedAny) return undefined;
  return ofSetup(
    'every catalog is empty, so nothing was compared.',
    'If a classifier gives the classes, name it with --enc. Otherwise check that a node block matches these nodes.',
  );
}

/** For what stops a diff before it can judge any node. That is the set-up, unless the code is known to be at fault. */
export function withBlame(failure: Failure): Failure {
  const culprit = failure.kind === 'bad-code' ? 'The code' : 'The set-up';
  const blame = `${culprit} is at fault, and nothing was compared.`;
  const kind = failure.kind === 'other' ? 'bad-setup' : failure.kind;
  return failure.with({ kind, hint: [failure.hint, blame].filter(Boolean).join('\n') });
}
