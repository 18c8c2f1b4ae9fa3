import { beforeAll, beforeEach, expect } from 'vitest';
import { useSite } from './site.js';

export const CRON_JOB = '# Runs papply every 30m\n*/30 * * * * root /usr/local/bin/papply run --quiet --splay\n';
export const EYAML = {
  'hiera.yaml': `version: 5
hierarchy:
  - name: secrets
    lookup_key: eyaml_lookup_key
    path: secrets.eyaml
    options: { pkcs7_private_key: /srv/out/private.pem, pkcs7_public_key: /srv/out/public.pem }`,
};

export const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

/** As `useSite`, with cron and systemd, and no schedule. */
export function useDoctor() {
  const { site, machine } = useSite();
  beforeAll(() => machine.install('cron', 'systemd'));
  beforeEach(() => machine.sh('rm -rf /etc/cron.d/* /etc/systemd/system/papply* /etc/systemd/system/*/p{app,upp}*'));

  /** Runs the doctor. `about(check)` gives that check's findings, each as "result: message hint". */
  async function doctor(args = '', options?) {
    const { code, json } = await machine.papply(`doctor --json ${args}`, options);
    expect(code).toBe(json.exitCode);
    const problems = json.findings.filter(({ result }) => result === 'failed' || result === 'warning');
    for (const finding of problems) expect(finding.hint, finding.message).toBeTruthy();
    const about = (name) =>
      json.findings
        .filter(({ check }) => check === name)
        .map(({ result, message, hint }) => `${result}: ${message} ${hint ?? ''}`);
    return { code, problems, about, cures: problems.flatMap(({ commands }) => commands) };
  }
  return { site, machine, doctor };
}
