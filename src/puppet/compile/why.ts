import * as z from 'zod/mini';

const text = z.nullable(z.string());
const names = z.array(z.string());
const declared = z.object({ resource: z.string(), file: text, line: z.nullable(z.number()) });

/** A node block, class or defined type. Its file and line are those of the statement that brought it in. */
const step = z.extend(declared, {
  name: z.string(),
  how: z.enum(['node', 'classifier', 'include', 'contain', 'require', 'inherits', 'declare']),
  /** Who else includes the class. */
  alsoBy: names,
});
export type ChainStep = z.infer<typeof step>;

/** `through` is the class or defined type around the resource that the manifest names in its place. */
const notification = z.object({ resource: z.string(), through: text });

const match = z.extend(declared, {
  matchedBy: z.enum(['title', 'path', 'folder']),
  /** For a file inside a folder, the file that it is a copy of. */
  source: text,
  exported: z.boolean(),
  /** The machine that it, or a defined type around it, was collected from. */
  exportedBy: text,
  chain: z.array(step),
  parameters: z.record(z.string(), z.unknown()),
  fragments: z.array(declared),
  /** `refreshes` are the services and the like inside a class that is notified. */
  notifies: z.array(z.extend(notification, { refreshes: names })),
  notifiedBy: z.array(notification),
});
export type ResourceMatch = z.infer<typeof match>;

/** What ruby/why.rb says of a resource. Sensitive values in it are hidden already. */
export const whyAnswer = z.object({
  matches: z.array(match),
  /** If nothing matches: all that the catalog has, and a virtual resource that would have matched. */
  names: z.array(z.object({ type: z.string(), title: z.string(), paths: names })),
  unrealized: z.nullable(declared),
  gaps: names,
});
export type WhyAnswer = z.infer<typeof whyAnswer>;
