import { existsSync } from 'node:fs';
import type { Io } from '../../system/events.js';
import { during, Failure } from '../../system/failure.js';
import { MEGABYTE } from '../../system/files/files.js';
import { noexecMount } from '../../system/files/mounts.js';
import { isRoot, ownershipRefusal } from '../../system/files/ownership.js';
import { type Environment, isExecutable } from '../../system/process/environment.js';
import { type Account, exec } from '../../system/process/process.js';
import { decodeText } from '../../system/text/decode.js';
import { clip, lastLines } from '../../system/text/text.js';
import { httpRequest, type TlsOptions } from '../../system/web/http.js';
import { type EncAnswer, parseAnswer, quoteAnswer } from './answer.js';

/** A URL, or a program with any arguments that come before the certname. `name` is what messages call it. */
export type Classifier =
  { url: string } | { program: string; args?: readonly string[]; env: Environment; cwd?: string; name?: string };

export interface AskOptions extends TlsOptions {
  allowHttp: boolean;
}

const LIMIT = { seconds: 60, megabytes: 1 };

function failure(message: string, hint: string): Failure {
  return new Failure('classify', message, { hint });
}

async function askServer(template: string, certname: string, options: AskOptions, io: Io): Promise<EncAnswer> {
  const url = template.replace(/\{certname\}|%7Bcertname%7D/g, encodeURIComponent(certname));
  const what = "the classifier's answer";
  const response = await httpRequest({
    url,
    stage: 'classify',
    what,
    tls: options,
    allowHttp: options.allowHttp,
    ...LIMIT,
    signal: io.signal,
  });
  if (response.ok) return parseAnswer(response.body, url);
  const body = decodeText(response.body);
  // A web server's error page adds nothing to its status line.
  const quoted = /^\s*<(!doctype|html)/i.test(body) ? '' : quoteAnswer(body);
  const { outage, statusLine } = response;
  const hint = outage ? 'Check that it is up, and read its log.' : `Check that it knows ${certname}.`;
  const kind = outage ? 'outage' : 'other';
  throw new Failure('classify', `The classifier ${url} answered ${statusLine}.${quoted}`, { hint, kind });
}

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
async function accountFor(program: string, signal: AbortSignal): ReturnType<typeof serverAccount> {
  const what = 'The classifier';
  const asOurselves = ownershipRefusal(program, what);
  if (!asOurselves) return undefined;
  const account = isRoot() ? await serverAccount(signal) : undefined;
  const refusal = account ? ownershipRefusal(program, what, [account.uid]) : asOurselves;
  if (refusal) throw refusal;
  return account;
}

function notExecutable(program: string, name: string): Failure {
  const mount = noexecMount(program);
  if (!mount) return failure(`The classifier ${name} is not executable.`, 'Make it executable: chmod +x');
  const hint = 'Mount that with exec, or keep the classifier elsewhere. For one in the repository, move state-dir.';
  return failure(`The classifier ${name} cannot be started, since ${mount} is mounted noexec.`, hint);
}

async function askProgram(
  classifier: Exclude<Classifier, { url: string }>,
  certname: string,
  io: Io,
): Promise<EncAnswer> {
  const { program, args = [], cwd, name = program } = classifier;
  if (!existsSync(program)) throw failure(`The classifier ${name} does not exist.`, 'Check the "enc" setting.');
  if (!isExecutable(program)) throw notExecutable(program, name);
  const account = await accountFor(program, io.signal);
  const env = { ...classifier.env, ...(account && { HOME: account.home, USER: account.name, LOGNAME: account.name }) };
  const limits = { timeout: LIMIT.seconds, maxBytes: LIMIT.megabytes * MEGABYTE };
  const result = await exec(program, [...args, certname], { cwd, env, account, signal: io.signal, ...limits });
  if (result.ok) {
    // This is the only sign that Foreman's node.rb has answered from its cache.
    const remark = clip(lastLines(result.stderr), 1000);
    if (remark) io.emit('warning', `The classifier ${name} answered, but also said: ${remark}`);
    return parseAnswer(result.bytes, name);
  }

  const hint = `Try it by hand${account ? `, as the user ${account.name}` : ''}: ${program} ${certname}`;
  if (result.limit === 'maxBytes')
    throw failure(`The classifier ${name} printed more than the limit of ${LIMIT.megabytes} MB.`, hint);
  const how = result.limit ? `timed out after the limit of ${LIMIT.seconds} s` : `exited with code ${result.code}`;
  const output = lastLines(`${result.stdout}\n${result.stderr}`, 12);
  throw failure(`The classifier ${name} ${how}.${output && ` It said:\n${output}`}`, hint);
}

/** Asks about one machine. The answer is for this run only. */
export async function askClassifier(
  classifier: Classifier,
  certname: string,
  options: AskOptions,
  io: Io,
): Promise<EncAnswer> {
  io.emit('step', `Classifying ${certname}`);
  return during('classify', () =>
    'url' in classifier ? askServer(classifier.url, certname, options, io) : askProgram(classifier, certname, io),
  );
}
