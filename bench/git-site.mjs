// For the benchmarks of the node list: gitolite behind sshd, which root reads as gitlab: and writes as admin:.
import { execSync } from 'node:child_process';
import '../test/support/require-box.mjs';

export const [BARE, WORK, STORE] = ['/var/lib/gitolite3/repositories/puppet.git', '/srv/work', '/srv/check-ins'];
const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
export const sh = (script) =>
  execSync(`set -e; ${script}`, { env, shell: '/bin/bash', encoding: 'utf8', cwd: '/', stdio: 'pipe' }).trim();
export const upTo = (count) => Array.from({ length: count }, (_, index) => index);
export const nodes = (args) => `papply nodes ${args} --yes --repo admin:puppet.git`;

export function setUpGit() {
  sh(`/opt/checkout/test/support/site.sh
    /usr/sbin/sshd -f /dev/null -h /srv/site/host_key -o UsePAM=no -o ListenAddress=127.0.0.1
    install -d -m 700 /root/.ssh /etc/papply; cd /root/.ssh; cp /srv/site/www/d-i/bin/puppet_ssh.config config
    install -m 600 /srv/site/readonly puppet_readonly_id_rsa; ssh-keyscan autoserver >known_hosts
    ssh-keygen -q -t ed25519 -N '' -f admin; cat admin.pub >>authorized_keys
    printf 'Host admin\nHostName autoserver\nIdentityFile ~/.ssh/admin\n' >>config
    cp /srv/site/gitconfig /root/.gitconfig
    git init -q --bare --template= --shared=all ${BARE}; ln -s ${BARE} /root/puppet.git
    mkdir ${BARE}/hooks; chown -R gitolite3: ${BARE}; ln -s ~gitolite3/.gitolite/hooks/common/update ${BARE}/hooks
    git init -q ${WORK}; mkdir -p ${WORK}/{data,manifests} ${STORE} /srv/out`);
}

export function seconds(command) {
  const start = performance.now();
  sh(command);
  return (performance.now() - start) / 1000;
}

/** The middle one of the samples' values under a name. */
export const medianOf = (samples, name) =>
  samples.map((each) => each[name]).sort((a, b) => a - b)[Math.floor(samples.length / 2)];
