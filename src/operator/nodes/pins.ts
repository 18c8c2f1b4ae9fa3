// What a machine says of itself chooses its exports. So the first update pins some of that, and a change needs an admin.
import type { PublishedFacts } from '../../contract/node.js';
import { dig } from '../../node-list/exports/facts.js';
import type { NodeEntry } from '../../node-list/list.js';
import { keyOf } from '../../system/hash.js';

const MAX_SHOWN = 200;

/** A server had these from a certificate or from its own disk, so they are always pinned. */
function identityOf({ nodeName, trusted: { extensions, external = {} } }: PublishedFacts): [string, unknown][] {
  return [
    ['$trusted.extensions', Object.fromEntries(Object.entries(extensions).sort())],
    // Every machine can read a pin.
    ['$trusted.external', Object.keys(external).length > 0 ? keyOf(external) : undefined],
    ['node_name', nodeName],
  ];
}

function pinOf(value: unknown): string {
  const text = JSON.stringify(value ?? null);
  return text.length > MAX_SHOWN ? `a long value, ${keyOf(value)}` : text;
}

/** The machine's entry after it has said this. It has `held` if that differs from what is pinned. */
export function withPins(
  { pinned: old = {}, held: _, ...entry }: NodeEntry,
  node: PublishedFacts,
  facts: readonly string[],
): NodeEntry {
  const values = [...identityOf(node), ...facts.map((name) => [name, dig(node.facts, name.split('.'))] as const)];
  const now = values.map(([name, value]) => [name, pinOf(value)] as const);
  const pinned = Object.fromEntries(
    now.map(([name, pin]) => [name, Object.hasOwn(old, name) ? String(old[name]) : pin]),
  );
  const changed = now.filter(([name, pin]) => pinned[name] !== pin);
  return { ...entry, pinned, ...(changed.length > 0 && { held: Object.fromEntries(changed) }) };
}

export function heldText({ pinned, held = {} }: NodeEntry): string {
  return Object.entries(held)
    .map(([name, pin]) => `${name} from ${pinned?.[name]} to ${pin}`)
    .join(', ');
}

export function heldProblem(certname: string, entry: NodeEntry): { message: string; hint: string } {
  return {
    message: `It has changed ${heldText(entry)}, so its exports stay as they were.`,
    hint: `If that is right, run:\n  papply nodes accept ${certname} --from STORE`,
  };
}

export function released({ held, ...entry }: NodeEntry): NodeEntry {
  return { ...entry, pinned: { ...entry.pinned, ...held } };
}
