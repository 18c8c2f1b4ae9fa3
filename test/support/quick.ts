import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { until } from './machine.js';
import { scratchDir } from './scratch.js';

/** A repository for the stand-in for Puppet, which lists what `more` can hold. */
export const says = (text, more = {}) => ({ 'manifests/site.pp': JSON.stringify({ text, ...more }) });
export const BROKEN = says('broken', { broken: true });

/** A home folder in which the built papply runs rootless, with a local repository and a stand-in for Puppet. */
export class QuickMachine {
  home = scratchDir();
  state = join(this.home, '.local/state/papply');
  runDir = join(this.home, 'run/papply');
  configFile = join(this.home, '.config/papply/config.yaml');
  repo = join(this.home, 'puppet.git');
  env = {
    PATH: process.env.PATH,
    HOME: this.home,
    XDG_RUNTIME_DIR: join(this.home, 'run'),
    GIT_CONFIG_NOSYSTEM: '1',
    PAPPLY_ROOTLESS: 'yes',
    PAPPLY_PUPPET: resolve('test/support/stand-in-puppet.cjs'),
    NODE_OPTIONS: `--require ${JSON.stringify(resolve('test/support/full-disk.cjs'))}`,
  };
  #gitDir = this.repo;
  #commits = 0;

  constructor(settings = { branch: 'master' }) {
    mkdirSync(join(this.home, 'out'));
    this.git(['init', '-q', '--bare', '--template=', '-b', 'master']);
    this.configure(settings);
  }

  configure(settings = {}) {
    this.write(this.configFile, stringify({ repo: this.repo, certname: 'node1', ...settings }));
  }

  /** Runs git in the server's repository. */
  git(args, input = '') {
    return execFileSync('git', ['--git-dir', this.#gitDir, ...args], { env: this.env, input, encoding: 'utf8' }).trim();
  }

  /** Makes `files` the whole content of a new commit on `branch`, and returns its id. One that begins with #! can run. */
  push(branch, files, message = `Change ${branch}`) {
    const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const parent = this.git(['for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`]);
    const commit = [
      `commit refs/heads/${branch}\ncommitter Admin <admin@example.test> ${1_700_000_000 + ++this.#commits} +0000\n`,
      `${data(message)}${parent && `from ${parent}\n`}deleteall\n`,
      ...Object.entries(files).map(
        ([path, text]) => `M 100${text.startsWith('#!') ? 755 : 644} inline ${path}\n${data(text)}`,
      ),
    ];
    this.git(['fast-import', '--quiet'], commit.join(''));
    return this.git(['rev-parse', `refs/heads/${branch}`]);
  }

  stopGit() {
    this.#moveRepository(`${this.repo}.away`);
  }

  startGit() {
    this.#moveRepository(this.repo);
  }

  #moveRepository(to) {
    renameSync(this.#gitDir, to);
    this.#gitDir = to;
  }

  /** At once, or in the middle of the run that writes `text`. */
  fillDisk(text = '') {
    this.write('out/full', text);
  }

  freeDisk() {
    this.remove('out/full');
  }

  reboot() {
    this.remove(this.runDir);
  }

  /** Starts `papply ARGS`, split at spaces. `ended` resolves to `{ code, stdout, stderr }`, and `json` with --json. */
  start(args, env = {}, program = resolve('bin/run.js')) {
    const words = Array.isArray(args) ? args : args.split(' ').filter(Boolean);
    const child = spawn(process.execPath, [program, ...words], {
      env: { ...this.env, ...env },
      cwd: this.home,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const result = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        result[name] += text;
      });
    }
    const ended = once(child, 'close').then(([code]) => ({
      ...result,
      code,
      ...(words.includes('--json') && result.stdout && { json: JSON.parse(result.stdout) }),
    }));
    return { child, ended, soFar: result };
  }

  papply(args, env?) {
    return this.start(args, env).ended;
  }

  /** The record of a run. */
  async run(args = '') {
    return (await this.papply(`run --json ${args}`)).json;
  }

  async status() {
    return (await this.papply('status --json')).json;
  }

  async nagios() {
    return (await this.papply('status --check')).stdout.split(' ')[1];
  }

  /** Starts a run of a manifest with `waitsIn`, and returns once it waits. */
  async runToGate(args = '') {
    this.remove('out/go', 'out/waiting');
    const run = this.start(`run ${args}`);
    await until(() => this.exists('out/waiting'));
    return run;
  }

  openGate() {
    this.write('out/go', '');
  }

  /** Kills a run of such a manifest where it waits, and its Puppet with it. */
  async killRun(args = '') {
    const { child, ended } = await this.runToGate(args);
    const { pid } = JSON.parse(this.read(join(this.runDir, 'holder.json'))).puppet.process;
    child.kill('SIGKILL');
    process.kill(-pid, 'SIGKILL');
    await ended;
    this.openGate();
  }

  /** What the manifests last wrote. */
  get motd() {
    return this.read('out/motd');
  }

  /** Paths start from the home folder. */
  exists(path) {
    return existsSync(resolve(this.home, path));
  }

  read(path) {
    return this.exists(path) ? readFileSync(resolve(this.home, path), 'utf8') : undefined;
  }

  write(path, text) {
    mkdirSync(dirname(resolve(this.home, path)), { recursive: true, mode: 0o755 });
    writeFileSync(resolve(this.home, path), text, { mode: String(text).startsWith('#!') ? 0o755 : 0o644 });
  }

  remove(...paths) {
    for (const path of paths) rmSync(resolve(this.home, path), { recursive: true, force: true });
  }
}
