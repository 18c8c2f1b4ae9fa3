import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const support = (name) => fileURLToPath(new URL(name, import.meta.url));
const ENV = {
  PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  HOME: '/root',
  LANG: 'C.UTF-8',
};

export const quote = (word) => `'${String(word).replaceAll("'", "'\\''")}'`;

/** Waits until `check` gives something truthy, and returns that. */
export async function until(check, seconds = 60) {
  const start = performance.now();
  for (let waited = 0; waited < seconds * 1000; waited = performance.now() - start) {
    const value = await check();
    if (value) return value;
    // Most checks start a process, which takes time from what they wait for.
    await delay(Math.min(50 + waited / 20, 250));
  }
  throw new Error(`Still not true after ${seconds} s: ${check}`);
}

/** A throwaway copy of this machine with no route out. Every path and command here is inside it. */
export class Machine {
  #script;
  #ended;
  /** The first process's folder in /proc, held open, and the machine's cgroups. */
  #init?: { fd: number; cgroups: string[] };
  /** What the machine's script and its first process have printed. */
  protected console = '';
  /** How many times it has booted. */
  boots = 0;

  static async boot() {
    const machine = new Machine();
    await machine.launch('box', ['cat']);
    return machine;
  }

  /** Starts a script of this folder that boots a machine. That lives until its stdin closes, so it cannot outlast the tests. */
  protected async launch(name, args) {
    const env = { PATH: process.env.PATH, BOX_ROOT: process.env.BOX_ROOT, BOX_REPORT: '3' };
    this.#script = spawn(support(name), args, { stdio: ['pipe', 'ignore', 'pipe', 'pipe'], env });
    this.#ended = once(this.#script, 'close');
    this.console = '';
    this.#script.stderr.on('data', (text) => {
      this.console += text;
    });
    const boots = createInterface(this.#script.stdio[3]).on('line', (line) => this.#hold(line));
    await Promise.race([once(boots, 'line'), this.#ended]);
    if (!this.#init) throw new Error(`The throwaway machine did not start. See docs/testing.md.\n${this.console}`);
  }

  /** Takes hold of the process that a boot reports. Its pid may be another's by now, so its cgroup has to agree. */
  #hold(report) {
    const [pid, ...cgroups] = report.split(' ');
    this.boots++;
    this.#release();
    try {
      const fd = openSync(`/proc/${pid}`, 'r');
      if (readFileSync(`/proc/self/fd/${fd}/cgroup`, 'utf8').includes(`/papply-box-${this.#script.pid}/`))
        this.#init = { fd, cgroups };
      else closeSync(fd);
    } catch (error) {
      this.console += `${error}\n`;
    }
  }

  #release() {
    if (this.#init) closeSync(this.#init.fd);
    this.#init = undefined;
  }

  async destroy() {
    this.#script?.stdin.end();
    await this.#ended;
    this.#release();
  }

  /** The folders of the cgroups that cap this machine. */
  cgroups() {
    return this.#init?.cgroups ?? [];
  }

  /** The first process's folder in /proc, by a path that never comes to mean another process. */
  protected get held() {
    if (!this.#init) throw new Error('The throwaway machine is gone, so the command was not run.');
    return `/proc/${process.pid}/fd/${this.#init.fd}`;
  }

  /** The program and arguments that run a command here, and nowhere else. */
  entering(command) {
    return [support('sealing/enter'), this.held, this.cgroups().join(' '), ...command];
  }

  /** Runs a bash script. Resolves to `{ code, stdout, stderr, output }`, whatever the exit code. */
  async try(script, { env = {}, input = '' } = {}) {
    const [program, ...args] = this.entering(['bash', '-c', script]);
    const child = spawn(program, args, { env: { ...ENV, ...env } });
    const result = { code: 0, stdout: '', stderr: '', output: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        result[name] += text;
        result.output += text;
      });
    }
    child.stdin.on('error', () => {}).end(input);
    // A shutdown pauses every process for a moment. nsenter pauses with its child, and nothing inside can wake it.
    const wake = setInterval(() => child.kill('SIGCONT'), 1000);
    const [code] = await once(child, 'close').finally(() => clearInterval(wake));
    return { ...result, code };
  }

  /** Runs a bash script that must succeed, and returns what it printed, trimmed. */
  async sh(script, options?) {
    const { code, stdout, output } = await this.try(`set -eo pipefail\n${script}`, options);
    if (code !== 0) throw new Error(`Exit ${code} from: ${script}\n${output}`);
    return stdout.trim();
  }

  /** Runs `papply ARGS`, which bash splits. With --json, the result also has `json`. */
  async papply(args, options?) {
    const result = await this.try(`papply ${args}`, options);
    if (!/--json\b/.test(args)) return result;
    try {
      return { ...result, json: JSON.parse(result.stdout) };
    } catch {
      throw new Error(`papply ${args} printed no JSON:\n${result.output}`);
    }
  }

  /** Starts one command in the background. `ended()` resolves to its `{ code, output }`, and so does `stop()`. */
  async start(command) {
    const stem = await this.sh('mktemp');
    const job = `env --default-signal ${command} >${stem} 2>&1 & echo $! >${stem}.pid; wait $!; echo $? >${stem}.code`;
    await this.sh(`setsid bash -c ${quote(job)} </dev/null &>/dev/null &`);
    const pid = Number(await until(() => this.read(`${stem}.pid`)));
    const ended = async () => ({
      code: Number(await until(() => this.read(`${stem}.code`), 180)),
      output: await this.read(stem),
    });
    const kill = (signal = 'TERM') => this.sh(`kill -${signal} ${pid}`);
    // A server holds its port and its locks until it has ended.
    const stop = (signal?) => kill(signal).then(ended);
    return { pid, ended, kill, stop, output: () => this.read(stem) };
  }

  /** A file's text, or undefined if it is missing. */
  async read(path) {
    const { code, stdout } = await this.try(`cat ${quote(path)}`);
    return code === 0 ? stdout : undefined;
  }

  async write(path, content, mode = '644') {
    await this.sh(`install -D -m ${mode} <(cat) ${quote(path)}`, { input: content });
  }

  async exists(path) {
    return (await this.try(`test -e ${quote(path)}`)).code === 0;
  }

  /** The command lines of the processes that match. */
  async processes(pattern) {
    const lines = (await this.sh('ps -eo stat=,args=')).split('\n');
    return lines.filter((line) => !line.startsWith('Z') && pattern.test(line));
  }

  async waitForPort(port, seconds?) {
    await until(async () => (await this.try(`: </dev/tcp/127.0.0.1/${port}`)).code === 0, seconds);
  }

  /** Calls `script` while the machine lacks `paths`. */
  async without(paths, script) {
    await this.sh(`for path in ${paths}; do mv $path $path.away; done`);
    try {
      return await script();
    } finally {
      await this.sh(`for path in ${paths}; do mv $path.away $path; done`);
    }
  }

  /** Installs packages that test/support/packages lists as downloads. They were downloaded beforehand. */
  async install(...packages) {
    // They are for this machine's release. The other systems are built with what their scenarios need.
    if (process.env.BOX_ROOT) return;
    await this.sh(`cp -s /opt/checkout/.cache/debs/*.deb /var/cache/apt/archives/ 2>/dev/null || true
      DEBIAN_FRONTEND=noninteractive apt-get install -y --no-download --no-install-recommends \
        -o Dpkg::Options::=--force-unsafe-io ${packages.join(' ')}`);
  }
}
