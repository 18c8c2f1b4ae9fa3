// diff opens no secret. It asks the node list whether a machine would get those that it looks up.

import type { NodeList } from '../../../node-list/list.js';
import { damagedValue, groupRefusal, notAcceptedYet, refusal, type SecretRequest } from '../../../node-list/refusal.js';
import { groupsByName } from '../../../node-list/standing.js';
import { parseValue } from '../../../node-list/value.js';
import type { Io } from '../../../system/events.js';
import { asFailure, Failure } from '../../../system/failure.js';
import { type ListOptions, withLastKnownList } from '../../git/node-list.js';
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
export function secretChecker(options: ListOptions, io: Io): (reply: SideReply) => Promise<SideReply> {
  const quietIo: Io = { ...io, emit: (kind, text) => io.emit(kind === 'step' ? 'debug' : kind, text) };
  let fetching: Promise<NodeList | Failure> | undefined;
  return async (reply) => {
    const { answer, unopened = [] } = reply;
    const [first] = unopened;
    if (!answer || !first) return reply;
    fetching ??= withLastKnownList(options, quietIo, (list) => list).catch((error: unknown) =>
      asFailure(error, 'fetch'),
    );
    const list = await fetching;
    io.signal.throwIfAborted();
    if (list instanceof Failure) {
      const error = `Whether it may open the secret ${first.key} cannot be checked. ${list.message}`;
      return { ...reply, answer: undefined, error, hint: list.hint, cause: 'system' };
    }
    const refusals = unopened.flatMap((request) => refusalBy(list, request) ?? []);
    const faults = [...answer.faults, ...new Set(refusals.map(({ message }) => message))];
    return { ...reply, error: undefined, answer: { ...answer, faults }, hint: refusals[0]?.hint };
  };
}
