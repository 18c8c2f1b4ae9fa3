import { expect, test } from 'vitest';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite({ allFacts: true });
const BYTECODE = `${STATE}/cache/bytecode`;

test('a cache that is damaged, outdated or cannot be written is ignored', async () => {
  await site.push('master', motd("${inline_template('<%= Puppet.respond_to?(:upgraded) %>')}"));
  const applied = async () => {
    await machine.sh('rm -f /srv/out/motd');
    expect((await machine.papply('run')).code).toBe(0);
    return machine.read('/srv/out/motd');
  };
  expect(await applied()).toBe('false');
  await machine.try(`rm ${BYTECODE}/*/*mofile*; RUBYOPT=--enable=frozen-string-literal papply run`);
  expect(await applied()).toBe('false');
  const before = await machine.sh(`ls ${BYTECODE}`);

  await machine.sh(`for file in ${BYTECODE}/*/{*%puppet%util%*,fact-order,syntax-trees}; do printf XXXXXXXX | dd of=$file bs=1 seek=300 conv=notrunc status=none; done
    echo 'def Puppet.upgraded; end' >> $(gem which puppet/version)
    mount --bind -o ro ${BYTECODE} ${BYTECODE}`);
  expect(await applied()).toBe('true');

  await machine.sh(`umount ${BYTECODE}; touch /usr/bin/puppet`);
  expect(await applied()).toBe('true');
  expect((await machine.sh(`ls ${BYTECODE}`)).split('\n')).toEqual([expect.not.stringContaining(before)]);

  await machine.sh(`mount -t tmpfs -o size=3m,mode=700 none ${BYTECODE}`);
  expect(await applied()).toBe('true');
  expect(await machine.sh(`ls ${BYTECODE}; umount ${BYTECODE}`)).toBe('');
});
