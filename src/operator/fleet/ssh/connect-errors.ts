import { errorCode, messageOf } from '../../../system/failure.js';
import type { Route } from './route.js';
import { Unreachable } from './unreachable.js';

interface Attempt {
  route: Route;
  /** What the jump host's ssh, or the ProxyCommand, printed. */
  proxyOutput: string;
  /** Key files that could not be used. */
  unusable: readonly string[];
  certificates: readonly string[];
}

const BOOTING = 'If it is still booting, add --connect-wait 5m.';

const byHand = ({ alias, port }: Route): string => `ssh ${port === 22 ? '' : `-p ${port} `}${alias}`;

function fromProxy({ route, proxyOutput }: Attempt): Unreachable {
  const message = `The way to it through ${route.jumps.join(', ') || 'its ProxyCommand'} failed: ${proxyOutput}`;
  if (/host key verification failed/i.test(proxyOutput)) {
    const hint = "Check the jump host's key. One that is only new can be trusted with --accept-new-host-keys.";
    return new Unreachable('final', message, hint);
  }
  const retry = /kex_exchange_identification/.test(proxyOutput) ? 'dropped' : 'down';
  return new Unreachable(retry, message, `Try "${byHand(route)}". ${BOOTING}`);
}

function loginHint({ unusable: [key], certificates: [certificate] }: Attempt): string {
  if (key) return `${key} has a passphrase, or is no key that papply can read. Load it with ssh-add.`;
  if (certificate)
    return `papply fleet cannot log in with a certificate such as ${certificate}. Authorise the key itself.`;
  return 'Check the user and the key, or choose them with --user and --identity.';
}

/** Why a connection could not be made, in the user's terms. */
export function connectFailure(error: unknown, attempt: Attempt): Unreachable {
  const { route } = attempt;
  const level = error instanceof Error && 'level' in error ? error.level : undefined;
  const code = errorCode(error) ?? '';
  if (level === 'client-authentication' || level === 'agent' || /too many auth/i.test(messageOf(error))) {
    return new Unreachable('down', `It accepted no key for the user ${route.user}.`, loginHint(attempt));
  }
  if (level === 'handshake') {
    return new Unreachable('final', `${messageOf(error)}.`, 'Its sshd must allow one of the usual algorithms.');
  }
  if (level === 'client-timeout') {
    const hint = `Check that it is up, and that port ${route.port} is open. ${BOOTING}`;
    return new Unreachable('down', `It gave no answer within ${route.connectSeconds} s.`, hint);
  }
  if (attempt.proxyOutput) return fromProxy(attempt);
  if (/^(ENOTFOUND|EAI_)/.test(code)) {
    return new Unreachable('down', `The name ${route.hostname} does not resolve.`, `Check its spelling. ${BOOTING}`);
  }
  if (code === 'ECONNREFUSED') {
    const message = `It refused the connection on port ${route.port}.`;
    return new Unreachable('down', message, `Check that sshd runs. ${BOOTING}`);
  }
  if (/^E(HOST|NET)(UNREACH|DOWN)$/.test(code)) {
    return new Unreachable('down', 'There is no route to it.', `Check that it is up. ${BOOTING}`);
  }
  const message = `The connection broke before the login: ${messageOf(error)}.`;
  return new Unreachable('dropped', message, `Try "${byHand(route)}", and read the log of its sshd.`);
}
