import type * as z from 'zod/mini';
import { refusal } from '../../contract/replies.js';
import { orUndefined } from '../../system/best-effort.js';
import { EXIT, Failure, STAGES } from '../../system/failure.js';
import { shellJoin } from '../../system/process/shell.js';
import { lastLines } from '../../system/text/text.js';
import { Refusal } from './result.js';
import { lostConnection, type ScriptResult } from './ssh/connection.js';
import { Unreachable } from './ssh/unreachable.js';

/** Whatever comes before this line was printed by the user's shell as it started. */
const MARK = 'papply-answer-follows';
const NOT_INSTALLED = 120;
const STILL_BOOTING = 121;

interface Call {
  /** The command, such as `run` or `nodes key`, and then its arguments, without --json. */
  args: readonly string[];
  sudo: boolean;
  /** Whether to hold back while cloud-init, which is what runs a bootstrap, is at work. */
  afterBoot: boolean;
  /** Whether papply is to read what follows the script. */
  hasInput?: boolean;
}

/** The script that runs papply on a host. */
export function scriptFor({ args: [command = '', ...rest], sudo, afterBoot, hasInput }: Call): string {
  const booting = '[ -e /run/cloud-init/status.json ] && [ ! -e /run/cloud-init/result.json ]';
  const lines = [
    `echo; echo ${MARK}`,
    afterBoot ? `${booting} && exit ${STILL_BOOTING}` : '',
    // By its full path, since sudo's PATH often lacks /usr/local/bin.
    `papply=$(PATH=$PATH:/usr/local/bin:/usr/bin:/opt/papply/bin; command -v papply) || exit ${NOT_INSTALLED}`,
    `exec ${sudo ? 'sudo -n ' : ''}"$papply" ${shellJoin([...command.split(' '), '--json', ...rest])}${hasInput ? '' : ' </dev/null'}`,
  ];
  // In braces, a script that arrives cut short does nothing.
  return `{\n${lines.join('\n')}\n}\n`;
}

function notReady(message: string): Unreachable {
  return new Unreachable('down', message, 'Run "papply bootstrap" on it, or wait for that with --connect-wait 5m.');
}

function tooOld(): Failure {
  return new Failure('settings', 'Its papply is too old for this command.', {
    kind: 'too-old',
    hint: 'Upgrade papply on that host.',
  });
}

/** The errors of 1.1.0 have no kind, so its words must tell. They can no longer change. */
function isUnsupported({ kind, message }: { kind?: string; message: string }): boolean {
  return kind ? kind === 'unsupported' : /^There is no command "|^"papply [a-z ]+" has no flag --/.test(message);
}

/** Releases only ever add fields, so an answer that is right but for missing ones comes from an older release. */
function lacksFields({ issues }: z.core.$ZodError): boolean {
  return issues.every(({ path, input }) => path.length > 0 && input === undefined);
}

/** papply's answer, as a value of `schema`. Its refusal is thrown as a `Refusal`, and anything else as `Unreachable`. */
export function readAnswer<T>({ code, stdout, stderr }: ScriptResult, schema: z.ZodMiniType<T>): T {
  const at = stdout.indexOf(`${MARK}\n`);
  const text = at < 0 ? undefined : stdout.slice(at + MARK.length);
  const json = orUndefined((): unknown => JSON.parse(text ?? ''));
  const refused = refusal.safeParse(json).data;
  // This comes first, since `run` and `plan` refuse a flag with a record, which fits their schema.
  if (code === EXIT.usage && refused && isUnsupported(refused.error)) throw tooOld();
  const answer = schema.safeParse(json, { reportInput: true });
  if (answer.success) return answer.data;
  if (refused) {
    const { stage, message, hint } = refused.error;
    throw new Refusal(STAGES.find((known) => known === stage) ?? 'apply', message, {
      hint: hint ?? undefined,
      exitCode: refused.exitCode,
    });
  }
  if (lacksFields(answer.error)) throw tooOld();

  if (code === null || code > 128) throw lostConnection();
  if (code === NOT_INSTALLED) throw notReady('papply is not installed on it.');
  if (code === STILL_BOOTING) throw notReady('cloud-init has not finished on it.');
  const output = lastLines(stderr) || lastLines(text ?? stdout) || 'nothing';
  if (text === undefined) {
    const hint = 'The user needs an ordinary shell. Choose another with --user.';
    throw new Unreachable('down', `The login ran no command, and said: ${output}`, hint);
  }
  if (/\bsudo\b/.test(stderr)) {
    const hint = 'Log in as root, or let the user run papply through sudo with no password.';
    throw new Unreachable('down', `Cannot become root on it: ${output}`, hint);
  }
  const hint = 'Run "papply status" on the host, and check that its papply is as new as this one.';
  throw new Unreachable('down', `Its papply gave no usable answer (exit ${code}), and said: ${output}`, hint);
}
