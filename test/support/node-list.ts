import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ensureIdentity } from '../../src/node-list/key-file.js';
import { readNodeList } from '../../src/node-list/list.js';
import { nodeKeyOf } from '../../src/node-list/signing.js';
import { encryptValue } from '../../src/node-list/value.js';
import { exec } from '../../src/system/process/process.js';

export const LIST = 'papply-nodes';

/** The node list in a QuickMachine's repository, whose user is its admin. */
export class QuickList {
  machine;

  constructor(machine) {
    this.machine = machine;
  }

  /** Runs `papply nodes ARGS`, split at spaces. */
  try(args, env?) {
    return this.machine.papply(['nodes', ...args.split(' '), '--repo', this.machine.repo], env);
  }

  /** The JSON of a command that must succeed. It never asks. */
  async nodes(args) {
    const { code, stderr, json } = await this.try(`${args} --json${args.startsWith('list') ? '' : ' --yes'}`);
    expect(code, stderr).toBe(0);
    return json;
  }

  /** A made-up machine's keys, which are the same for the same `label`. */
  async keysOf(label) {
    const file = join(this.machine.home, 'keys', label);
    const identity = await ensureIdentity(file);
    return { file, identity, key: await nodeKeyOf(identity) };
  }

  async accept(certname, flags = '', label = certname) {
    return this.nodes(`accept ${certname} --key ${(await this.keysOf(label)).key} ${flags}`.trim());
  }

  get tip() {
    return this.machine.git(['rev-parse', LIST]);
  }

  read() {
    const git = (args, input) => exec('git', ['--git-dir', this.machine.repo, ...args], { input });
    return readNodeList(git, { branch: LIST, commit: this.tip });
  }

  blob(id) {
    return execFileSync('git', ['--git-dir', this.machine.repo, 'cat-file', 'blob', id]);
  }

  async encrypt(group, text) {
    return encryptValue(group, (await this.read()).groups.get(group), text);
  }

  /** Pushes what a person might: new content for some files, or null to delete one. */
  editByHand(files, commitArgs = []) {
    const { home, repo, env } = this.machine;
    const dir = join(home, 'by-hand');
    const git = (...args) =>
      execFileSync('git', ['-C', dir, '-c', 'user.name=A', '-c', 'user.email=a@example.test', ...args], { env });
    this.machine.remove(dir);
    execFileSync('git', ['clone', '-q', '-b', LIST, repo, dir], { env });
    for (const [path, text] of Object.entries(files)) {
      if (text === null) this.machine.remove(join(dir, path));
      else this.machine.write(join(dir, path), text);
    }
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', 'Edit the list', ...commitArgs);
    git('push', '-q');
    return this.tip;
  }
}
