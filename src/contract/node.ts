import * as z from 'zod/mini';
import { openObject, text, time } from './fields.js';

const values = z.record(z.string(), z.unknown());

/** What `papply facts` prints: all that a compile needs to know of a machine. */
export const nodeDescription = openObject({
  certname: z.string(),
  /** What node blocks are matched against, where node_name_value or node_name_fact makes that another name. */
  nodeName: z.optional(z.string()),
  /** The Puppet environment that its runs have. */
  environment: text,
  facts: values,
  trusted: openObject({ extensions: values, external: z.optional(values) }),
  /** The server variables of its runs. No other name may pass, or it could stand in for a pinned fact. */
  serverFacts: z.optional(
    z.partial(z.object({ servername: z.string(), serverversion: z.string(), serverimplementation: z.string() })),
  ),
  /** Each number in the facts that JavaScript could change, such as 1.0: its path, and its JSON. */
  exact: z.optional(z.array(z.tuple([z.array(z.union([z.string(), z.number()])), z.string()]))),
  classifier: z.nullable(
    openObject({
      /** Set when the program is in the repository, and so can be asked again in another commit. */
      pathInRepository: text,
      /** As it was given, since Puppet's own parser must be the one to read the values. */
      answer: z.string(),
    }),
  ),
});
export type NodeDescription = z.infer<typeof nodeDescription>;

export const MAX_FACT_LEVELS = 100;
export const MAX_FACTS_KB = 2048;

/** `CERTNAME.facts` in the store, which the machine signs: what its last run began with. */
export const publishedFacts = z.extend(z.omit(nodeDescription, { classifier: true }), {
  at: time,
  /** Whether it has a classifier. The answer can hold secrets, and a reader could not trust it. */
  classified: z.boolean(),
  /** Stands for what that run's catalog exported. It only tells `nodes update` whether to compile. */
  digest: z.optional(z.string()),
  /** The branch that a classifier inside the repository ran from, if not from the commit that the machine is on. */
  classifierBranch: z.optional(z.string()),
  /** Whether a window, a pin or a rejection can keep it from the tip of its branch. */
  mayStay: z.optional(z.boolean()),
});
export type PublishedFacts = z.infer<typeof publishedFacts>;

/** What `facts --signed` prints. The signature covers bytes, so they travel as text. */
export const signedFacts = z.object({ signed: z.string() });

/** A cloud's user data often has the deploy key, or a pool's key. */
export const NEVER_PUBLISHED_FACTS = [
  'ec2_userdata',
  'gce.instance.attributes.user-data',
  'gce.instance.attributes.startup-script',
  'az_metadata.compute.userData',
  'az_metadata.compute.customData',
];
