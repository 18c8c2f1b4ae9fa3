// Turns a query in PQL into PuppetDB's array form.
import { orUndefined } from '../../system/best-effort.js';
import { Failure } from '../../system/failure.js';
import { clip } from '../../system/text/text.js';

type Clause = unknown[];

const FIELD = /[a-z_]\w*(?:\.(?:"[^"]*"|[^\s."',[\]!<=>~(){}]+)|\[\d+\])*/y;
const PAGING = /(?:order\s+by|limit|offset)\b/y;

export function badQuery(problem: string, hint = 'Fix the query.'): Failure {
  return new Failure('compile', `The node list cannot answer this query: ${problem}.`, { hint });
}

export const unreadable = (part: unknown): Failure =>
  badQuery(`it does not take ${clip(JSON.stringify(part) ?? '', 100)}`);

class Parser {
  #at = 0;

  constructor(private readonly text: string) {}

  whole(): Clause {
    const query = this.#query();
    this.#need(/$/y, 'the end');
    return query;
  }

  #peek(pattern: RegExp): string | undefined {
    while (/\s/.test(this.text[this.#at] ?? '')) this.#at++;
    pattern.lastIndex = this.#at;
    return pattern.exec(this.text)?.[0];
  }

  #take(pattern: RegExp): string | undefined {
    const found = this.#peek(pattern);
    this.#at += found?.length ?? 0;
    return found;
  }

  #need(pattern: RegExp, what: string): string {
    const found = this.#take(pattern);
    if (found !== undefined) return found;
    const rest = this.text.slice(this.#at);
    throw badQuery(`${what} should come ${rest ? `at "${clip(rest, 30)}"` : 'at its end'}`);
  }

  #several<T>(separator: RegExp, read: () => T): T[] {
    const items = [read()];
    while (this.#take(separator)) items.push(read());
    return items;
  }

  /** What follows an opening bracket. */
  #list<T>(read: () => T): T[] {
    const items = this.#peek(/\]/y) ? [] : this.#several(/,/y, read);
    this.#need(/\]/y, '"]"');
    return items;
  }

  #field(): string | Clause {
    const name = this.#need(FIELD, 'a field');
    if (!this.#take(/\(/y)) return name;
    const argument = this.#take(FIELD);
    this.#need(/\)/y, '")"');
    return ['function', name, ...(argument ? [argument] : [])];
  }

  #query(): Clause {
    const entity = this.#need(/\w+/y, 'an entity such as "nodes"');
    const fields = this.#take(/\[/y) ? this.#list(() => this.#field()) : [];
    this.#need(/\{/y, '"{"');
    const where = this.#peek(/\}|group\s+by\b/y) || this.#peek(PAGING) ? [] : [this.#or()];
    const group = this.#take(/group\s+by\b/y) ? [['group_by', ...this.#several(/,/y, () => this.#field())]] : [];
    const paging: Clause[] = [];
    for (let word = this.#take(PAGING); word; word = this.#take(PAGING)) {
      const order = (): Clause => [this.#field(), this.#take(/(?:asc|desc)\b/y) ?? 'asc'];
      if (word.startsWith('order')) paging.push(['order_by', this.#several(/,/y, order)]);
      else paging.push([word, Number(this.#need(/\d+/y, 'a number'))]);
    }
    this.#need(/\}/y, '"}"');
    const body = fields.length + group.length > 0 ? [['extract', fields, ...where, ...group]] : where;
    return ['from', entity, ...body, ...paging];
  }

  #or(): Clause {
    return ['or', ...this.#several(/or\b/y, () => ['and', ...this.#several(/and\b/y, () => this.#condition())])];
  }

  #condition(): Clause {
    if (this.#take(/!/y)) return ['not', this.#condition()];
    if (this.#take(/\(/y)) {
      const inner = this.#or();
      this.#need(/\)/y, '")"');
      return inner;
    }
    if (this.#peek(/\w+\s*\{/y)) return ['subquery', ...this.#query().slice(1)];
    const field = this.#take(/\[/y) ? this.#list(() => this.#field()) : this.#field();
    const nullTest = this.#take(/is\s+(?:not\s+)?null\b/y);
    if (nullTest) return ['null?', field, !nullTest.includes('not')];
    if (this.#take(/in\b/y))
      return ['in', field, this.#take(/\[/y) ? ['array', this.#list(() => this.#literal())] : this.#query()];
    const operator = this.#need(/![=~]|[<>]=?|~>?|=/y, 'an operator');
    const comparison = [operator.replace('!', ''), field, this.#literal()];
    return operator.startsWith('!') ? ['not', comparison] : comparison;
  }

  /** As in PuppetDB, double quotes are JSON's, and in single quotes a backslash escapes only the quote. */
  #literal(): unknown {
    if (this.#take(/\[/y)) return this.#list(() => this.#literal());
    const single = this.#take(/'(?:\\'|[^'])*'/y);
    if (single) return single.slice(1, -1).replaceAll("\\'", "'");
    const double = this.#take(/"(?:\\.|[^"\\])*"/y);
    const text = double && orUndefined((): unknown => JSON.parse(double));
    if (text !== undefined) return text;
    if (double) throw badQuery(`it cannot read ${clip(double, 100)}`, 'Double each backslash, or use single quotes.');
    const word = this.#need(/true\b|false\b|-?\d+(?:\.\d+)?(?:[eE]-?\d+)?/y, 'a quoted text, a number, true or false');
    return /\d/.test(word) ? Number(word) : word === 'true';
  }
}

export function parsePql(text: string): Clause {
  return new Parser(text).whole();
}
