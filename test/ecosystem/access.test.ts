import { expect, test } from 'vitest';
import { motd, useSite } from '../support/site.js';

const { site, machine } = useSite();
const fetch = (args = '', options?) => machine.papply(`fetch --json ${args}`, options);
const errorOf = async (args = '', options?) => (await fetch(args, options)).json.error ?? null;
const bare = (settings = {}) => site.configure({ 'ssh-config': undefined, 'ssh-key': undefined, ...settings });

test('a download gets through wherever curl does, and nowhere else', async () => {
  await site.push('master', motd('hello'));
  await machine.sh(`cd /srv/out; new() { openssl req -x509 -newkey ed25519 -nodes -subj /CN=$1 -keyout $1.key -out $1.pem "\${@:2}"; }
    new root; new ca -CA root.pem -CAkey root.key
    new server -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1,IP:127.0.0.9
    mkdir cas; cp ca.pem cas; openssl rehash cas; ssh-keygen -q -t ed25519 -N '' -f tunnel`);
  await machine.sh(`echo "$(cat /srv/out/tunnel.pub)" >>~gitolite3/.ssh/authorized_keys`);
  const jobs = [
    await machine.start('node /opt/checkout/test/support/odd-servers.mjs /srv/out'),
    await machine.start(`ssh -ND 127.0.0.1:8106 -i /srv/out/tunnel -oStrictHostKeyChecking=no \
      -oUserKnownHostsFile=/dev/null gitolite3@autoserver`),
  ];
  await Promise.all([8105, 8106].map((port) => machine.waitForPort(port)));
  await bare({ repo: '/srv/site/work/puppet', certname: 'node1' });
  const trusting = { SSL_CERT_FILE: '/srv/out/ca.pem' };
  const through = (proxy) => ({ ...trusting, https_proxy: proxy });

  for (const [reached, url, env = {}, curlFlags = ''] of [
    [true, 'http://localhost:8101/hops/20'],
    [true, 'http://localhost:8101/accent'],
    [true, 'http://localhost:8101/cookies'],
    [true, 'http://ann:50%off@localhost:8101/moved'],
    [false, 'http://ann:50%off@localhost:8101/elsewhere'],
    [true, 'http://localhost:8105/'],
    [true, 'https://[::1]:8102/', trusting],
    [true, 'https://localhost:8102/', { SSL_CERT_DIR: '/srv/out/cas' }],
    [false, 'https://localhost:8102/'],
    [false, 'https://127.0.0.8:8102/', trusting],
    [true, 'https://127.0.0.9:8102/', through('ann:50%off@autoserver:8103')],
    [false, 'https://127.0.0.8:8102/', through('ann:50%off@localhost:8103')],
    [true, 'https://127.0.0.9:8102/', through('https://ann:50%off@localhost:8104'), '--proxy-cacert /srv/out/ca.pem'],
    [true, 'https://localhost:8102/', through('socks5h://127.0.0.1:8106')],
    [true, 'http://127.0.0.1:8101/', { all_proxy: 'socks5://127.0.0.1:8106' }],
    [true, 'http://localhost:8101/', { all_proxy: 'socks4://127.0.0.1:8106' }],
    [false, 'http://127.0.0.1:8109/', { all_proxy: 'socks5://127.0.0.1:8106' }],
  ]) {
    const [curl, error] = await Promise.all([
      machine.try(`curl -fsSLg ${curlFlags} '${url}'`, { env }),
      errorOf(`--enc '${url}'`, { env }),
    ]);
    const said = `${url} ${JSON.stringify([env, curl.stderr, error])}`;
    expect.soft([curl.code === 0, error?.stage], said).toEqual([reached, reached ? undefined : 'classify']);
  }
  for (const job of jobs) await job.stop();
});
