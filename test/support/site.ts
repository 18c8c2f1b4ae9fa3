import { basename, dirname } from 'node:path';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { stringify } from 'yaml';
import { Machine, quote, until } from './machine.js';

export const SERVED = 'http://autoserver/d-i/bin';
export const STATE = '/var/lib/papply';
export const PUPPET_RUBY = 'PATH=/opt/puppetlabs/puppet/bin:$PATH ruby';
export const PUPPET_STATE = '/var/cache/puppet/state';
export const SUMMARY = '/var/cache/puppet/public/last_run_summary.yaml';
export const REPORT = `${PUPPET_STATE}/last_run_report.yaml`;
/** Each of the other systems, in .cache/NAME/root, has its own. */
const system = process.env.BOX_ROOT ? basename(dirname(process.env.BOX_ROOT)) : '.';
const WARM_CACHE = `/opt/checkout/.cache/${system}/warm.tar`;
const REPOSITORIES = '/var/lib/gitolite3/repositories';

/** The settings of a machine at this site. */
export const CONFIG = {
  repo: 'gitlab:puppet.git',
  'ssh-config': `${SERVED}/puppet_ssh.config`,
  'ssh-key': `${SERVED}/puppet_readonly_id_rsa`,
  'allow-http': true,
};

/** A repository whose manifest writes `text` to /srv/out/motd, and then does `more`. */
export const motd = (text, more = '') => ({
  'manifests/site.pp': `file { '/srv/out/motd': content => "${text}" }\n${more}\n`,
});

/** gitolite behind sshd, and a web server that hands out the deploy key, all on `machine`. */
export class Site {
  machine: Machine;
  #web;

  async open(machine) {
    this.machine = machine;
    await machine.sh('/opt/checkout/test/support/site.sh');
    await Promise.all([this.startGit(), this.startWeb()]);
  }

  async startGit() {
    if (await this.machine.exists('/srv/site/sshd.pid')) return;
    // The default key exchange takes over 0.1 s of CPU for each connection.
    await this.machine.sh(`/usr/sbin/sshd -f /dev/null -h /srv/site/host_key -E /srv/site/sshd.log -o UsePAM=no \
      -o PidFile=/srv/site/sshd.pid -o ListenAddress=127.0.0.1 -o KexAlgorithms=curve25519-sha256`);
    await until(() => this.machine.exists('/srv/site/sshd.pid'));
  }

  async stopGit() {
    await this.machine.sh('kill $(cat /srv/site/sshd.pid)');
    await until(async () => !(await this.machine.exists('/srv/site/sshd.pid')));
  }

  async startWeb() {
    this.#web ??= await this.machine.start('node /opt/checkout/test/support/web-server.mjs /srv/site/www 80');
    await this.machine.waitForPort(80);
  }

  async stopWeb() {
    await this.#web.stop();
    this.#web = undefined;
  }

  /** Also serves over HTTPS on `port`, with the self-signed /srv/site/ca.pem. */
  async startHttps(port = 443) {
    await this.machine.sh(`cd /srv/site; test -e ca.pem || openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=autoserver \
      -addext subjectAltName=DNS:autoserver,DNS:localhost -keyout ca.key -out ca.pem`);
    await this.machine.start(
      `node /opt/checkout/test/support/web-server.mjs /srv/site/www ${port} /srv/site/ca.pem /srv/site/ca.key`,
    );
    await this.machine.waitForPort(port);
  }

  /** Runs a script in the working copy of a repository, whose `origin` is gitolite's. Both are made on first use. */
  git(script, repo = 'puppet') {
    const bare = `${REPOSITORIES}/${repo}.git`;
    return this.machine.sh(`export GIT_CONFIG_GLOBAL=/srv/site/gitconfig
      test -d ${bare} || git init -q --bare --template= ${bare}
      mkdir -p ${bare}/hooks && ln -sf ~gitolite3/.gitolite/hooks/common/update ${bare}/hooks # gitolite serves none without it
      test -d /srv/site/work/${repo} || { git init -q /srv/site/work/${repo}; git -C /srv/site/work/${repo} remote add origin ${bare}; }
      cd /srv/site/work/${repo}
      trap 'chown -R gitolite3: ${bare}' EXIT
      ${script}`);
  }

  /**
   * Makes `files` the whole content of a new commit, force-pushes it to `branch`, and returns its id.
   * A file that begins with #! gets the run bit. `before` is a script to run ahead of the commit.
   */
  push(branch, files, { message = `Change ${branch}`, repo = 'puppet', before = '', commitArgs = '' } = {}) {
    const writes = Object.entries(files).map(([path, text]) => {
      const mode = String(text).startsWith('#!') ? 755 : 644;
      return `install -D -m ${mode} <(printf %s ${quote(text)}) ${quote(path)}`;
    });
    const script = `find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +
      ${writes.join('\n')}
      git add -A
      ${before}
      git commit -q --allow-empty ${commitArgs} -m ${quote(message)}
      git push -qf origin ${quote(`HEAD:refs/heads/${branch}`)}
      git rev-parse HEAD`;
    return this.git(script, repo);
  }

  /** Writes /etc/papply/config.yaml: the site's settings, and these. One that is `undefined` is left out. */
  configure(settings = {}) {
    return this.machine.write('/etc/papply/config.yaml', stringify({ ...CONFIG, ...settings }), '600');
  }

  /** Back to a configured machine that has never run, and empty repositories. Only the caches that save time stay. */
  async reset() {
    await this.machine.sh(`rm -rf /srv/out /srv/site/{work,token,reports,web.log} ${REPOSITORIES}/* /run/papply /root/.ssh
      rm -rf /var/cache/puppet/{state,public,reports} /etc/puppet/puppet.conf ${STATE}/cache/r10k
      test ! -d ${STATE} || find ${STATE} -mindepth 1 -maxdepth 1 ! -name cache -exec rm -rf {} +
      mkdir /srv/out`);
    await Promise.all([this.startGit(), this.startWeb(), this.configure()]);
  }
}

/**
 * Gives the tests of one file a machine and its site, reset before each test. `site.machine` is set once they run.
 * Unless `allFacts` is set, the slow facts that no scenario reads are blocked too.
 */
export function useSite({ allFacts = false } = {}) {
  const site = new Site();
  beforeAll(async () => {
    await site.open(await Machine.boot());
    await site.machine.sh(
      `rm -rf /usr/share/puppet/modules; test ! -e ${WARM_CACHE} || tar -C /var/lib -xf ${WARM_CACHE}`,
    );
    if (allFacts) return;
    const slow =
      '"augeas", "file system", "hypervisors", "ssh", "dmi", "disks", "processors", "memory", "virtual", "is_virtual"';
    await site.machine.sh(`sed -i 's/"cloud"/&, ${slow}/' /etc/facter/facter.conf /etc/puppetlabs/facter/facter.conf`);
  });
  beforeEach(() => site.reset());
  afterAll(() => site.machine.destroy());
  // Stands for the machine, which does not exist yet when a test file is loaded.
  const machine = new Proxy({} as Machine, { get: (_, name) => site.machine[name].bind(site.machine) });
  return { site, machine };
}
