import { isRoot, ownershipRefusal } from '../../system/files/ownership.js';
import { type Account, exec } from '../../system/process/process.js';

/** The user that a Puppet server runs as. */
const SERVER_USER = 'puppet';

async function serverAccount(signal: AbortSignal): Promise<(Account & { name: string; home: string }) | undefined> {
  const { ok, stdout } = await exec('getent', ['passwd', SERVER_USER], { signal, timeout: 30 });
  const [name = '', , uid, gid, , home = '/'] = stdout.split(':');
  return ok ? { name, uid: Number(uid), gid: Number(gid), home } : undefined;
}

/**
 * Whom a classifier must run as, if not as ourselves. One that was installed for a server, such as Foreman's node.rb,
 * belongs to the server's user, and so runs as that user. One that anybody else could change is refused.
 */
export async function accountFor(program: string, signal: AbortSignal): ReturnType<typeof serverAccount> {
  const what = 'The classifier';
  const asOurselves = ownershipRefusal(program, what);
  if (!asOurselves) return undefined;
  const account = isRoot() ? await serverAccount(signal) : undefined;
  const refusal = account ? ownershipRefusal(program, what, [account.uid]) : asOurselves;
  if (refusal) throw refusal;
  return account;
}
