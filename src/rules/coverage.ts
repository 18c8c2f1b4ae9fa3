// Where does what the canaries tried differ from what the later branch's machines will get?
import type { Status } from '../contract/status.js';

export interface CoverageGaps {
  /** Those of the later branch's machines, if no canary compiles under them. */
  environments: string[];
  /** The modules that the Puppetfile leaves open, each with the versions that the canaries had. */
  modules: Map<string, string[]>;
  /** Every canary leaves out resources by their tags, and not as every later machine does. */
  tags: boolean;
  /** The later branch's roles that no canary has. At a site with no roles, its classes. */
  roles: string[];
  areClasses: boolean;
}

const ROLE = /^roles?(::|_)/;
/** Puppet lists these two, and the name of a node's definition, among the classes. */
const NO_CLASS = ['settings', 'default'];

function lacking(wanted: readonly string[], had: readonly string[]): string[] {
  const known = new Set(had);
  return [...new Set(wanted)].filter((each) => !known.has(each)).sort();
}

const environmentsOf = (machines: readonly Status[]): string[] =>
  machines.flatMap(({ current }) => current?.environment ?? []);

function modulesOf(canaries: readonly Status[]): Map<string, string[]> {
  const versions = new Map<string, string[]>();
  for (const [name, version] of canaries.flatMap(({ lastWholeRun: run }) => Object.entries(run?.unpinnedModules ?? {})))
    versions.set(name, [...new Set([...(versions.get(name) ?? []), version])]);
  return versions;
}

function tagsOf({ lastWholeRun: run }: Status): string {
  return run?.tags.length || run?.skipTags.length ? JSON.stringify([run.tags.toSorted(), run.skipTags.toSorted()]) : '';
}

/** `canaries` have the commit. `environment` is what the later branch is called where no machine says otherwise. */
export function coverageGaps(canaries: readonly Status[], later: readonly Status[], environment: string): CoverageGaps {
  const laterEnvironments = environmentsOf(later);
  const classes = [...new Set(later.flatMap((each) => each.classes))].filter((name) => !NO_CLASS.includes(name));
  const roles = classes.filter((name) => ROLE.test(name));
  const canaryClasses = canaries.flatMap((each) => each.classes);
  const canaryTags = canaries.map(tagsOf);
  return {
    environments: lacking(laterEnvironments.length > 0 ? laterEnvironments : [environment], environmentsOf(canaries)),
    modules: modulesOf(canaries),
    tags: !canaryTags.includes('') && lacking(later.length > 0 ? later.map(tagsOf) : [''], canaryTags).length > 0,
    roles: lacking(roles.length > 0 ? roles : classes, canaryClasses),
    areClasses: roles.length === 0,
  };
}
