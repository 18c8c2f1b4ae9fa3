import { expect } from 'vitest';
import { motd, STATE } from './site.js';

const SSH_FILES = 'find /root/.ssh -printf "%p %m %s %C@\\n" | sort';
let pushes = 0;

/**
 * Gives root an SSH setup, and returns the check that must hold after any fault: that setup is untouched,
 * and the next plain run applies a new commit and leaves no key or half-made file. `writing` gives a repository for a text.
 */
export async function watchRecovery(site, machine, writing = motd) {
  await machine.sh("install -d -m 700 /root/.ssh; echo 'Host mine' > /root/.ssh/config");
  const before = await machine.sh(SSH_FILES);
  return async (label = '') => {
    const text = `recovered ${++pushes}`;
    await site.push('master', writing(text));
    const { code, output } = await machine.papply('run --wait');
    expect(code, `${label}\n${output}`).toBe(0);
    expect(await machine.read('/srv/out/motd'), label).toBe(text);
    expect(await machine.sh(SSH_FILES), label).toBe(before);
    expect(
      await machine.sh(`find /run/papply ${STATE} -name 'keys-*' -o -name '*.tmp' -o -name work -o -name 'running.*'`),
      label,
    ).toBe('');
    const releases = await machine.sh(
      `cd ${STATE}/releases; for dir in */; do test -e "\${dir%/}.json" || echo "$dir"; done`,
    );
    expect(releases, label).toBe('');
    return output;
  };
}
