import { join } from 'node:path';
import * as z from 'zod/mini';
import { nodeDescription } from '../contract/node.js';
import { ask } from '../node-list/exports/entry.js';
import { tryReadJson } from '../system/text/json.js';
import type { Workspace } from './workspace.js';

/** What ruby/description.rb writes. A run adds what its catalog asked of the node list, and a digest if it compiled. */
const seenNode = z.extend(z.omit(nodeDescription, { environment: true, classifier: true }), {
  asks: z.optional(z.array(ask)),
  digest: z.optional(z.string()),
  /** Empty if its exports are PuppetDB's business. */
  exportedTypes: z.optional(z.array(z.string())),
});
export type SeenNode = z.infer<typeof seenNode>;

export function readSeenNode({ dir }: Workspace): SeenNode | undefined {
  return tryReadJson(join(dir, 'node.json'), seenNode);
}
