import * as z from 'zod/mini';
import { type NodeDescription, nodeDescription } from '../../../contract/node.js';
import { type Failure, usage } from '../../../system/failure.js';
import { groupBy } from '../../../system/group-by.js';
import { clip } from '../../../system/text/text.js';
import { HOW_TO_SAVE } from './document.js';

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

/** What "bolt task run facts --format json" prints. */
const boltRun = z.object({
  items: z.array(z.object({ target: z.string(), object: z.string(), status: z.string(), value: mapping })),
});

/** Other documents that lie beside facts, each by the keys that it has. */
const NOT_FACTS: [what: string, keys: string[]][] = [
  ["a classifier's answer, or a node from a server's cache", ['parameters', 'classes']],
  ["a classifier's answer, or a node from a server's cache", ['parameters', 'environment']],
  ["Ansible's facts, which are not Facter's", ['ansible_facts']],
  ["Ansible's facts, which are not Facter's", ['ansible_system', 'ansible_os_family']],
  ["Ohai's facts, which are not Facter's", ['ohai_time']],
  ["Salt's grains, which are not Facter's facts", ['saltversion', 'os_family']],
  ['a catalog', ['resources', 'edges']],
  ["a run's report", ['resource_statuses']],
];

export interface Origin {
  /** What messages call it. */
  file: string;
  /** For facts that name no node. A pipe has none to offer. */
  name?: string;
}

function notFacts(file: string, why: string): Failure {
  return usage(`${file} does not hold a machine's facts: ${why}.`, HOW_TO_SAVE);
}

/** One that was written by hand needs only `certname` and `facts`. */
function fromPapply(document: Mapping, file: string): NodeDescription {
  const trusted = { extensions: {}, ...asMapping(document.trusted) };
  // The store's copy says only that there was an answer.
  const classifier = document.classified === true ? { pathInRepository: null, answer: '' } : null;
  const { data, error } = nodeDescription.safeParse({ environment: null, classifier, ...document, trusted });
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
function unwrapped(document: Mapping): { name?: unknown; values: Mapping } {
  const values = Object.keys(document).every((key) => WRAPPING.includes(key)) && asMapping(document.values);
  return values ? { name: document.name, values } : { values: document };
}

/** What Puppet or Facter printed. With no certname in it, the node has Puppet's default one, which is its fqdn. */
function fromPuppet(document: Mapping, { file, name: ofFile }: Origin): NodeDescription {
  const { name, values } = unwrapped(document);
  const { trusted, clientcert, networking, fqdn } = values;
  const names = [asMapping(trusted)?.certname, clientcert, name, asMapping(networking)?.fqdn, fqdn, ofFile];
  const certname = names.find((each): each is string => typeof each === 'string' && each !== '');
  if (certname) return fromValues(certname, null, values, file);
  throw usage(`${file} does not say whose facts it holds.`, 'Add the fact "clientcert", with the name of the node.');
}

/** What papply or PuppetDB printed in place of the facts. */
function errorIn({ error, ...rest }: Mapping): unknown {
  if (typeof error === 'string') return Object.keys(rest).length === 0 ? error : undefined;
  const { stage, message } = asMapping(error) ?? {};
  return stage ? message : undefined;
}

function requireFacts(value: unknown, file: string): Mapping {
  const document = asMapping(value);
  if (Array.isArray(value) && value.length === 0)
    throw notFacts(file, 'it is an empty list, as from a query that found no node');
  if (!document)
    throw notFacts(file, `it is ${Array.isArray(value) ? 'a list, ' : ''}not a mapping of names to values`);
  const error = errorIn(document);
  if (error) throw notFacts(file, `it holds the error "${clip(String(error), 300)}"`);
  if ('facterversion' in document) return document;
  const [other] = NOT_FACTS.find(([, keys]) => keys.every((key) => key in document)) ?? [];
  if (other) throw notFacts(file, `it is ${other}`);
  if (Array.isArray(document.items))
    throw notFacts(file, 'it is a list of "items", but not what "bolt task run facts" gives');
  return document;
}

function fromBolt({ target, status, value }: z.infer<typeof boltRun>['items'][number], file: string): NodeDescription {
  if (status !== 'success') throw notFacts(file, `Bolt's task failed on ${clip(target, 100)}`);
  return fromPuppet(value, { file, name: target });
}

function nodesAsNamed(value: unknown, origin: Origin): NodeDescription[] {
  const { file } = origin;
  const fromPuppetdb = z.array(entry).safeParse([value].flat()).data ?? [];
  if (fromPuppetdb.length > 0)
    return groupBy(fromPuppetdb, ({ certname }) => certname).map((stored) => {
      const [{ certname, environment = null }] = stored;
      return fromValues(certname, environment, Object.fromEntries(stored.flatMap(valuesIn)), file);
    });
  // As a query gives them, such as inventory[certname, facts] {}.
  const listed = z.array(z.object({ ...machine, facts: mapping })).safeParse(value).data ?? [];
  if (listed.length > 0)
    return listed.map((each) => fromValues(each.certname, each.environment ?? null, each.facts, file));
  const results = boltRun.safeParse(value).data?.items.filter(({ object }) => object === 'facts') ?? [];
  if (results.length > 0) return results.map((each) => fromBolt(each, file));
  const document = requireFacts(value, file);
  const isPapplys = 'facts' in document && ('certname' in document || asMapping(document.facts));
  return [isPapplys ? fromPapply(document, file) : fromPuppet(document, origin)];
}

/** The nodes in what papply, Puppet, Facter, PuppetDB or Bolt gave. */
export function nodesIn(document: unknown, origin: Origin): NodeDescription[] {
  return nodesAsNamed(document, origin).map((node) => {
    // Puppet lowers the case of its default certname, and refuses any other that has a capital.
    const certname = node.certname.trim().toLowerCase();
    if (certname === '') throw notFacts(origin.file, 'its certname is empty');
    return { ...node, certname };
  });
}
