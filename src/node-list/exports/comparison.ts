// PuppetDB's operators, which are PostgreSQL's underneath.
import { isDeepStrictEqual } from 'node:util';
import { orUndefined } from '../../system/best-effort.js';
import { clip } from '../../system/text/text.js';
import { badQuery, unreadable } from './pql.js';

/** As in SQL, it is undefined where a value is missing. The opposite of that is undefined too. */
export type Truth = boolean | undefined;

export const not = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);
export const any = (truths: readonly Truth[]): Truth =>
  truths.includes(true) || (truths.includes(undefined) ? undefined : false);

/** What means something else in JavaScript is refused. */
function regExpOf(pattern: unknown): RegExp {
  const [, anyCase, source = ''] = /^(\(\?i\))*(.*)$/s.exec(String(pattern)) ?? [];
  const differs = /\[[:.=][^\]]*[:.=]\]|\\[^dDsSwWnrt\W]/.test(source.replaceAll('\\\\', ''));
  const found = typeof pattern === 'string' && !differs && orUndefined(() => new RegExp(source, anyCase ? 'si' : 's'));
  if (found) return found;
  const hint = 'Use only ^ $ . * + ? | ( ) [ ] { } \\d \\s \\w';
  throw badQuery(`it cannot read the pattern ${clip(String(pattern), 100)}`, hint);
}

export function comparison(operator: unknown, wanted: unknown): (found: unknown) => Truth {
  if (operator === '=') return (found) => isDeepStrictEqual(found, wanted);
  if (operator === 'null?') return (found) => (found === undefined ? undefined : (found === null) === wanted);
  if (operator === '~') {
    const pattern = regExpOf(wanted);
    return (found) =>
      found === undefined ? undefined : pattern.test(typeof found === 'string' ? found : JSON.stringify(found));
  }
  if (!/^[<>]=?$/.test(String(operator))) throw unreadable(operator);
  if (typeof wanted !== 'number')
    throw badQuery(`its ${operator} takes only a number, and not ${clip(JSON.stringify(wanted) ?? '', 50)}`);
  const signs = [...String(operator)].map((each) => '<=>'.indexOf(each) - 1);
  return (found) =>
    found === undefined ? undefined : typeof found === 'number' && signs.includes(Math.sign(found - wanted));
}

/** Whether a field can have such a value. If not, the query has a mistake, and must not just find nothing. */
export function fits(field: unknown, value: unknown): boolean {
  if (field === 'exported') return typeof value === 'boolean';
  if (field === 'node_state') return ['active', 'inactive', 'any'].includes(String(value));
  return typeof value === 'string' || typeof field !== 'string' || /^value$|\./.test(field);
}
