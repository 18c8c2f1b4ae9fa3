import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { namesIn, tryRead } from '../files/files.js';

export const SYSTEM_CA_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** As in OpenSSL, only the names that "openssl rehash" gives count. */
function certificatesIn(dir: string): string[] {
  const names = namesIn(dir);
  return names.filter((name) => /^[0-9a-f]{8}\.\d+$/.test(name)).map((name) => join(dir, name));
}

/** Node trusts only its own list, but a site expects the machine's CAs to count, and those in curl's variables. */
export function systemCas(): string {
  const { CURL_CA_BUNDLE, SSL_CERT_FILE, SSL_CERT_DIR } = process.env;
  const named = [CURL_CA_BUNDLE, SSL_CERT_FILE, ...(SSL_CERT_DIR?.split(delimiter).flatMap(certificatesIn) ?? [])];
  const bundle = SYSTEM_CA_BUNDLES.find(existsSync);
  const more = named.flatMap((file) => (file && tryRead(file)?.trim()) || []);
  return [bundle ? readFileSync(bundle, 'utf8') : rootCertificates.join('\n'), ...more].join('\n');
}
