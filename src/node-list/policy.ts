// policy.yaml says who the admins are, which machines belong to which group, and what machines may know of each other.
import { Minimatch } from 'minimatch';
import { type Document, parseDocument } from 'yaml';
import * as z from 'zod/mini';
import { remembering } from '../system/remembering.js';
import { clip } from '../system/text/text.js';
import { parseYaml } from '../system/text/yaml.js';
import { RECIPIENT } from './age.js';
import { NODE_KEY } from './signing.js';

export const POLICY_FILE = 'policy.yaml';

/** Each of these names a file too. */
export const NAME = /^[a-z0-9][a-z0-9_-]{0,62}$/;
export const NAME_RULE = 'lower-case letters, digits, "_" and "-"';
export const CERTNAME = /^[a-z0-9_][a-z0-9._-]{0,239}$/;
/** Each further star multiplies the time that a match can take. [01-20] would be taken for one character. */
export const PATTERN = /^(?!(.*\*){4}|.*\[[^\]]*(\d\d-|-\d\d))[a-z0-9._*?[\]-]{1,240}$/;
export const PATTERN_RULE =
  'a certname in lower case, in which ? or [0-9] may stand for one character, and up to three * for any';

/** Machines that share one key, and are accepted by their names alone. */
export interface Pool {
  key: string;
  patterns: string[];
  groups: string[];
}

export interface Policy {
  /** Each one's age recipient. */
  admins: Map<string, string>;
  /** Each one's patterns. */
  groups: Map<string, string[]>;
  pools: Map<string, Pool>;
  /** The facts that queries can use, and those that a machine may not change by itself. */
  facts: string[];
  pinned: string[];
  /** Types and single resources that queries can find although they are not exported. */
  resources: string[];
  /** Patterns for the branches that exports may come from. With none, any may. */
  branches: string[];
  /** The sections that this release does not know. */
  unknown: string[];
}

/** The sections that are plain lists, and are about exports. */
export const EXPORT_SECTIONS = ['facts', 'resources', 'pinned', 'branches'] as const;

const matching = (form: RegExp, error: string): z.ZodMiniString<string> => z.string(error).check(z.regex(form, error));
const name = matching(NAME, `a name has only ${NAME_RULE}`);

/** A lone value will do for a list, and an empty one for an empty list. */
function listOf(item: z.ZodMiniType<string, string>): z.ZodMiniType<string[]> {
  const list = z.pipe(
    z.transform((value: unknown) => [value || []].flat()),
    z.array(item),
  );
  return z.prefault(list, []);
}

function mapOf<T>(value: z.ZodMiniType<T>): z.ZodMiniType<Map<string, T>> {
  const section = z.pipe(
    z.transform((given: unknown) => given || {}),
    z.record(name, value, 'it must have lines of the form NAME: VALUE, with each name in lower case'),
  );
  return z.pipe(
    z.prefault(section, {}),
    z.transform((entries) => new Map(Object.entries(entries))),
  );
}

const patterns = listOf(matching(PATTERN, `a pattern is ${PATTERN_RULE}`));
const pool = z.object(
  { key: matching(NODE_KEY, "this is not a pool's public key"), patterns, groups: listOf(name) },
  'a pool has key, patterns and groups',
);

const facts = listOf(matching(/^[\w:-]+(\.[\w:/@-]+)*$/, 'a fact has a name such as role or networking.ip'));
const resources = listOf(
  matching(
    /^(Class\[[A-Z]\w*(::[A-Z]\w*)*\]|(?!Class\[)[A-Z]\w*(::[A-Z]\w*)*(\[[^'"].*\])?)$/,
    'write it with capitals and no quotes, as in Apache::Vhost or Class[Role::Db]',
  ),
);
const branches = listOf(matching(/^(?!(.*\*){4})[\w./*-]+$/, 'a branch has a name such as production or release/*'));

/** Other sections are left for later releases. */
const policy = z.object(
  {
    admins: mapOf(matching(RECIPIENT, 'this is not an age public key')).check(
      z.refine(({ size }) => size > 0, 'there must be at least one'),
    ),
    groups: mapOf(patterns),
    pools: mapOf(pool),
    facts,
    pinned: facts,
    resources,
    branches,
  },
  'it must have the sections admins and groups',
);

/** The file with its comments, to be edited. */
export function policyDocument(text: string): Document {
  return parseDocument(text, { schema: 'failsafe', prettyErrors: false });
}

/** It throws a plain Error that says what is wrong. */
export function parsePolicy(text: string): Policy {
  // This guards the library against deep nesting.
  const { error, lineOf } = parseYaml(text);
  if (error) throw new Error(`line ${error.line}: ${error.message}`);
  const document = policyDocument(text);
  const [fault] = document.errors;
  if (fault) throw new Error(`line ${lineOf(fault.pos[0])}: ${fault.message}`);
  const sections: object = document.toJS();
  const { data, error: invalid } = policy.safeParse(sections);
  if (data) return { ...data, unknown: Object.keys(sections).filter((section) => !Object.hasOwn(data, section)) };
  const [issue] = invalid.issues;
  throw new Error([clip(issue?.path.join('.') ?? '', 100), issue?.message].filter(Boolean).join(': '));
}

const matcherOf = remembering((pattern: string) => new Minimatch(pattern));

export function matchesAny(patterns: readonly string[], certname: string): boolean {
  return patterns.some((pattern) => matcherOf(pattern).match(certname));
}

/** The groups that a machine gets when it is accepted. */
export function groupsFor({ groups }: Policy, certname: string): string[] {
  return [...groups].flatMap(([group, patterns]) => (matchesAny(patterns, certname) ? group : []));
}

/** The pools whose key would be accepted under that name. */
export function poolsFor({ pools }: Policy, certname: string): string[] {
  return [...pools].flatMap(([pool, { patterns }]) => (matchesAny(patterns, certname) ? pool : []));
}
