import * as z from 'zod/mini';

const names = z.array(z.string());

const catalogResource = z.object({
  type: z.string(),
  title: z.string(),
  /** A class, a defined type or a stage. */
  container: z.boolean(),
  exported: z.boolean(),
  parameters: z.record(z.string(), z.unknown()),
  /** The parameters whose values must not be shown. */
  hidden: names,
  /** The files or folders behind `source`, if they come with the code. */
  sources: z.nullable(names),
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
});
export type Catalog = z.infer<typeof catalog>;
