import type { ReadRecord } from '../../contract/run-record.js';

/** A branch is planned under its own environment's name, which it will not have once it is merged. `own` is the machine's. */
export function environmentNotice(
  { environment, outcome }: ReadRecord,
  asked: { branch?: string; environment?: string } | undefined,
  own: string | null | undefined,
): string | undefined {
  if (outcome !== 'pending' || !asked?.branch || asked.environment || !own || own === environment) return undefined;
  const cause = `Whatever uses $environment shows as a change, since that is ${environment} in this plan and ${own} on this machine.`;
  return `${cause}\nTo see only what a merge would change, add: --environment ${own}`;
}
