import * as z from 'zod/mini';
import { catalogEntry } from '../../node-list/exports/entry.js';

const names = z.array(z.string());

const servedFile = z.object({
  /** As Ruby names it: file, link or directory. */
  kind: z.string(),
  path: z.string(),
  /** Where it leads, if it is a link. */
  target: z.nullable(z.string()),
  /** Only where the machine's copy takes it. */
  mode: z.nullable(z.string()),
});
export type ServedFile = z.infer<typeof servedFile>;

const catalogResource = z.object({
  type: z.string(),
  title: z.string(),
  /** A class, a stage, or a defined type that is not exported. */
  container: z.boolean(),
  exported: z.boolean(),
  parameters: z.record(z.string(), z.unknown()),
  /** The parameters whose values must not be shown. */
  hidden: names,
  /** What `source` gives, if that comes with the code, by the path below it. A lone file has the path "". */
  sources: z.nullable(z.record(z.string(), servedFile)),
  /** By parameter, the templates and files that its Deferred values read: their paths, by their names. */
  deferredFiles: z.optional(z.record(z.string(), z.record(z.string(), z.string()))),
  file: z.nullable(z.string()),
  line: z.nullable(z.number()),
});
export type CatalogResource = z.infer<typeof catalogResource>;

/** What ruby/catalog.rb says of a node. */
export const catalog = z.object({
  resources: z.array(catalogResource),
  /** By type, the parameters whose change refreshes nothing. */
  inert: z.record(z.string(), names),
  /** Why a run would fail although the catalog compiles. */
  faults: names,
  /** Only with `check`. A number is a place in `resources`, or past those, one end of a container. */
  refreshing: z.nullable(z.object({ edges: z.array(z.tuple([z.number(), z.number()])), acting: z.array(z.number()) })),
  /** What a run would have had, and this compile did not. */
  gaps: names,
  /** Only with a node list that has exports. */
  entry: z.nullish(catalogEntry),
});
export type Catalog = z.infer<typeof catalog>;
