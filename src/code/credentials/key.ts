import { Failure } from '../../system/failure.js';
import { assertText } from '../../system/text/decode.js';

const ARMOURED = /-----BEGIN ((?:[A-Z]+ )?PRIVATE KEY)-----\n((?:(?!-----)[\s\S])*?)\n-----END \1-----/;

/** An OpenSSH key names its cipher right after the magic string. */
function needsPassphrase(label: string, body: string): boolean {
  if (label === 'OPENSSH PRIVATE KEY') return Buffer.from(body, 'base64').toString('latin1', 19, 23) !== 'none';
  return label === 'ENCRYPTED PRIVATE KEY' || body.includes('ENCRYPTED');
}

/** The line in `text` that is an SSH certificate, if one is. */
export function certificateIn(text: string): string | undefined {
  return /^\S+-cert-v\d+@openssh\.com AAAA\S+/m.exec(text)?.[0].concat('\n');
}

/** The private key in `text`, in the exact form that ssh insists on. */
export function usableKey(text: string, location: string): string {
  const [key, label = '', body = ''] = ARMOURED.exec(text.replace(/\n+/g, '\n')) ?? [];
  const line = key ? text.slice(0, text.indexOf('-----BEGIN ')).split('\n').length : 1;
  assertText(key ?? text, { name: location, stage: 'credentials', line });
  if (!key && text.trimStart().startsWith('PuTTY-User-Key-File')) {
    throw new Failure('credentials', `${location} is a PuTTY key, which ssh cannot read.`, {
      hint: 'Convert it: puttygen KEY.ppk -O private-openssh -o KEY',
    });
  }
  if (!key) {
    const isPublic = /^\s*(ssh-|ecdsa-)|PUBLIC KEY/.test(text);
    const found = isPublic ? 'is a public key' : text.includes('PRIVATE KEY') ? 'is cut short' : 'holds no key';
    throw new Failure('credentials', `${location} is not an SSH private key: it ${found}.`, {
      hint: 'Give the whole private key file, in OpenSSH or PEM format.',
    });
  }
  if (needsPassphrase(label, body)) {
    throw new Failure('credentials', `The SSH key ${location} has a passphrase, and papply never prompts.`, {
      hint: "Use a read-only deploy key without one, or remove it: ssh-keygen -p -N '' -f KEY",
    });
  }
  return `${key}\n`;
}
