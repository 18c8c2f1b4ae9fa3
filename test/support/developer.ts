import { afterAll, beforeAll, expect } from 'vitest';
import { Machine, quote } from './machine.js';

export const names = (items) => items.map(({ resource }) => resource);

/** Gives the tests of one file a machine on which the user "dev" edits and compares code. */
export function useDeveloper(...packages) {
  let machine: Machine;
  beforeAll(async () => {
    machine = await Machine.boot();
    await machine.sh(`rm -rf /usr/share/puppet/modules; useradd -m dev
    printf '[user]\\nname = Dev\\nemail = dev@example.test\\n[init]\\ndefaultBranch = main\\n[protocol "file"]\\nallow = always\\n' >/etc/gitconfig`);
    if (packages.length > 0) await machine.install(...packages);
  });
  afterAll(() => machine.destroy());

  /** Runs a script as an ordinary user, in a folder of their home. */
  const asDev = (dir, script) =>
    machine.try(`runuser -u dev -- bash -ec ${quote(`mkdir -p ~/${dir}; cd ~/${dir}; ${script}`)}`);

  async function edit(dir, files, then = '') {
    const writes = Object.entries(files).map(
      ([path, text]) => `install -D -m ${text.startsWith('#!') ? 755 : 644} <(printf %s ${quote(text)}) ${quote(path)}`,
    );
    const { code, output } = await asDev(dir, [...writes, then].join('\n'));
    expect(code, output).toBe(0);
  }
  const commit = (dir, files, before = '') =>
    edit(dir, files, `git init -q; ${before}\ngit add -A; git commit -qm Change`);

  async function diff(dir, args) {
    const result = await asDev(dir, `papply diff --json ${args}`);
    const json = JSON.parse(result.stdout);
    return { ...result, json, nodes: Object.fromEntries(json.nodes.map((node) => [node.node, node])) };
  }

  const asRoot = (script) => machine.sh(script);

  return { asRoot, asDev, edit, commit, diff };
}
