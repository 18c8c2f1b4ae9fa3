// diff opens no secret. It asks the node list whether a machine would get those that it looks up.

import type { NodeList } from '../../../node-list/list.js';
import { damagedValue, groupRefusal, notAcceptedYet, refusal, type SecretRequest } from '../../../node-list/refusal.js';
import { groupsByName } from '../../../node-list/standing.js';
import { parseValue } from '../../../node-list/value.js';
import { Failure } from '../../../system/failure.js';
import type { ListReader } from './known-list.js';
import type { SideReply } from './verdict.js';

function refusalBy(list: NodeList, request: SecretRequest): Failure | undefined {
  const value = parseValue(request.text);
  if (!value) return damagedValue(request);
  const own = groupsByName(list, request.certname);
  const keyCounts = new Map([...list.groups].map(([name, { publicKeys }]) => [name, publicKeys.length]));
  if (own) return groupRefusal(request, value, keyCounts, own);
  const { why, hint } = notAcceptedYet(request.certname);
  return refusal(request, why, hint, 'node-list');
}

/** Returns a function that adds each refusal to a catalog's faults. The list is fetched when the first secret turns up. */
export function secretChecker(readList: ListReader): (reply: SideReply) => Promise<SideReply> {
  return async (reply) => {
    const { answer, unopened = [] } = reply;
    const [first] = unopened;
    if (!answer || !first) return reply;
    const list = await readList();
    if (list instanceof Failure) {
      const error = `Whether it may decrypt the secret ${first.key} cannot be checked. ${list.message}`;
      return { ...reply, answer: undefined, error, hint: list.hint, cause: 'system' };
    }
    const refusals = unopened.flatMap((request) => refusalBy(list, request) ?? []);
    const faults = [...answer.faults, ...new Set(refusals.map(({ message }) => message))];
    return { ...reply, error: undefined, answer: { ...answer, faults }, hint: refusals[0]?.hint };
  };
}
