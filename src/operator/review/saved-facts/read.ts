import { readdirSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import { type NodeDescription, nodeDescription } from '../../../contract/node.js';
import { type Failure, usage } from '../../../system/failure.js';
import { groupBy } from '../../../system/group-by.js';
import { clip } from '../../../system/text/text.js';
import { HOW_TO_SAVE, readDocument, unreadable } from './document.js';

const EXTENSION = /\.(json|ya?ml)$/i;
const WRAPPING = ['name', 'values', 'timestamp', 'expiration'];

const mapping = z.record(z.string(), z.unknown());
type Mapping = z.infer<typeof mapping>;
const asMapping = (value: unknown): Mapping | undefined => mapping.safeParse(value).data;

const machine = { certname: z.string(), environment: z.nullish(z.string()) };
const fact = { name: z.string(), value: z.unknown() };

/** An entry of PuppetDB's, from /factsets, /inventory, "puppet db export" and /facts, which gives each fact an entry of its own. */
const entry = z.union([
  z.object({ ...machine, facts: z.object({ data: z.array(z.object(fact)) }) }),
  z.object({ ...machine, facts: mapping, timestamp: z.string() }),
  z.object({ ...machine, values: mapping }),
  z.object({ ...machine, ...fact }),
]);

function valuesIn(each: z.infer<typeof entry>): [string, unknown][] {
  if ('name' in each) return [[each.name, each.value]];
  if ('values' in each) return Object.entries(each.values);
  if ('timestamp' in each) return Object.entries(each.facts);
  return each.facts.data.map(({ name, value }) => [name, value]);
}

function filesAt(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return [path];
    return readdirSync(path, { withFileTypes: true })
      .filter((entry) => EXTENSION.test(entry.name) && !entry.name.startsWith('.') && !entry.isDirectory())
      .map(({ name }) => join(path, name))
      .sort();
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** The files that `--facts` names, each once: those given, and the JSON and YAML files directly in each folder. */
export function findNodeFiles(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    const found = filesAt(path);
    if (found.length === 0) throw usage(`The folder ${path} has no .json, .yaml or .yml file.`, HOW_TO_SAVE);
    return found;
  });
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

function notFacts(file: string, why: string): Failure {
  return usage(`${file} does not hold a machine's facts: ${why}.`, HOW_TO_SAVE);
}

/** One that was written by hand needs only `certname` and `facts`. */
function fromPapply(document: Mapping, file: string): NodeDescription {
  const trusted = { extensions: {}, ...asMapping(document.trusted) };
  const { data, error } = nodeDescription.safeParse({ environment: null, classifier: null, ...document, trusted });
  if (!data) throw notFacts(file, `"${error?.issues[0]?.path.join('.')}" is not as "papply facts" prints it`);
  return data;
}

function fromValues(certname: string, environment: string | null, values: Mapping, file: string): NodeDescription {
  // A server and PuppetDB keep the trusted data among the facts.
  const { trusted, ...facts } = values;
  if (Object.keys(facts).length === 0) throw notFacts(file, 'it names no fact');
  const { extensions, external } = asMapping(trusted) ?? {};
  return {
    certname,
    environment,
    facts: { clientcert: certname, ...facts },
    trusted: { extensions: asMapping(extensions) ?? {}, external: asMapping(external) },
    classifier: null,
  };
}

/** Puppet wraps the facts, and Facter does not. Among Facter's, one may well be called "values". */
function unwrapped(document: Mapping): Mapping {
  const isWrapped = Object.keys(document).every((key) => WRAPPING.includes(key));
  return (isWrapped && asMapping(document.values)) || document;
}

/** What papply or PuppetDB printed in place of the facts. */
function errorIn({ error, ...rest }: Mapping): unknown {
  if (typeof error === 'string') return Object.keys(rest).length === 0 ? error : undefined;
  const { stage, message } = asMapping(error) ?? {};
  return stage ? message : undefined;
}

function requireFacts(value: unknown, file: string): Mapping {
  const document = asMapping(value);
  if (!document)
    throw notFacts(file, `it is ${Array.isArray(value) ? 'a list, ' : ''}not a mapping of names to values`);
  const error = errorIn(document);
  if (error) throw notFacts(file, `it holds the error "${clip(String(error), 300)}"`);
  if ('parameters' in document && ('classes' in document || 'environment' in document))
    throw notFacts(file, "it is a classifier's answer, or a node from a server's cache");
  return document;
}

function nodeIn(value: unknown, file: string): NodeDescription {
  const fromPuppetdb = z.array(entry).safeParse([value].flat()).data ?? [];
  const [stored, ...others] = groupBy(fromPuppetdb, ({ certname }) => certname);
  if (others.length > 0)
    throw usage(
      `${file} holds the facts of ${others.length + 1} machines.`,
      'Ask PuppetDB for one certname at a time, and keep each in a file of its own.',
    );
  if (stored) {
    const [{ certname, environment = null }] = stored;
    return fromValues(certname, environment, Object.fromEntries(stored.flatMap(valuesIn)), file);
  }
  const document = requireFacts(value, file);
  if ('facts' in document && ('certname' in document || asMapping(document.facts))) return fromPapply(document, file);
  const certname = basename(file).replace(/\.(json|ya?ml|txt)$/i, '');
  return fromValues(certname, null, unwrapped(document), file);
}

/** Reads what `papply facts` or PuppetDB gave. What `puppet facts` or `facter` printed is named after the file. */
export function readNode(file: string): NodeDescription {
  const node = nodeIn(readDocument(file), file);
  if (node.certname.trim() === '') throw notFacts(file, 'its certname is empty');
  return node;
}

/** A sentence for the hint of a failed compile, if the node's facts were saved without those that old modules need. */
export function legacyFactsHint({ certname, environment, facts }: NodeDescription): string | undefined {
  // What papply or PuppetDB gives is what a run has, even on a Puppet that has dropped them.
  if (environment !== null || 'osfamily' in facts) return undefined;
  return `The facts of ${certname} lack legacy facts such as $osfamily, which "puppet facts show" and "facter" leave out and old modules need. "papply facts" and "puppet facts find" include them.`;
}
