// The address is a secret, and so is a mistyped one. No error here holds any part of it.
import { STATUS_CODES } from 'node:http';
import { asFailure, errorCode, Failure, usage } from '../../system/failure.js';
import { readAtMost } from '../../system/files/files.js';
import { decodeText } from '../../system/text/decode.js';
import { type HttpResponse, httpRequest } from '../../system/web/http.js';
import { isLoopback, isWebUrl } from '../../system/web/url.js';

export interface Webhook {
  url: string;
  caFile?: string;
}

export const POST_SECONDS = 20;
const MAX_FILE_BYTES = 10_000;
const GIVE_IT = "Give the webhook's https:// address, or a file that holds it on one line.";

function addressIn(file: string): string {
  try {
    const lines = decodeText(readAtMost(file, MAX_FILE_BYTES) ?? Buffer.of()).split('\n');
    return lines.flatMap((line) => (/^\s*(#|$)/.test(line) ? [] : line.trim())).join('\n');
  } catch (error) {
    throw usage(`--notify is neither a URL nor a file that this user can read (${errorCode(error)}).`, GIVE_IT);
  }
}

/** `given` is the address, or a file that holds it. */
export function webhookAddress(given: string, allowHttp: boolean): string {
  const isFile = !isWebUrl(given.trim());
  const address = isFile ? addressIn(given) : given.trim();
  if (!isWebUrl(address) || /\s/.test(address) || !URL.canParse(address))
    throw usage(isFile ? '--notify: that file does not hold one URL.' : '--notify: that is not a valid URL.', GIVE_IT);
  const { protocol, hostname, href } = new URL(address);
  if (protocol === 'http:' && !allowHttp && !isLoopback(hostname)) {
    const hint = 'Use https://, or trust the network with --allow-http.';
    throw usage('--notify: over http://, anyone on the way could read the secret address.', hint);
  }
  return href;
}

/** The server's own words could repeat the address, so only an error code such as Slack's is passed on. */
function refusal({ status, body, outage }: HttpResponse): Failure {
  const code = /^[a-z]+(_[a-z]+){1,5}$/.exec(body.toString().trim())?.[0];
  const answer = `${status} ${STATUS_CODES[status] ?? ''}`.trim() + (code ? `, ${code}` : '');
  const hint = outage
    ? undefined
    : 'Check that the webhook still exists, and that its address is complete and does not redirect.';
  return new Failure('fetch', `The webhook answered ${answer}.`, { hint });
}

export async function post({ url, caFile }: Webhook, body: string): Promise<void> {
  const response = await httpRequest({
    url,
    stage: 'fetch',
    what: 'a notification',
    tls: { caFile },
    allowHttp: true,
    seconds: POST_SECONDS,
    megabytes: 1,
    direct: { method: 'POST', headers: { 'content-type': 'application/json' }, body },
  }).catch((error: unknown) => {
    const { cause, hint, stage, message, kind } = asFailure(error, 'fetch');
    // That is about the CA's file or the proxy.
    if (stage !== 'fetch') throw new Failure(stage, message, { hint });
    const why = errorCode(cause) ?? (kind === 'outage' ? 'no answer in time' : 'no usable answer');
    throw new Failure(stage, `Could not reach the webhook: ${why}.`, { hint });
  });
  if (!response.ok) throw refusal(response);
}
