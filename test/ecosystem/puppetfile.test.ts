import { expect, test } from 'vitest';
import { motd, STATE, useSite } from '../support/site.js';

const { site, machine } = useSite();

async function fetch(args = '') {
  const { json, stderr } = await machine.papply(`fetch --json ${args}`);
  return { ...json, stderr };
}

test("a new commit gets the last release's modules only if r10k would install the same", async () => {
  await site.push('master', { README: 'one' }, { repo: 'lib' });
  await site.git('git tag v1; git push -q origin v1', 'lib');
  let Puppetfile = "mod 'lib', git: 'gitlab:lib.git', branch: 'master'";
  let dir = '';
  /** What a new commit's module says, and whether r10k ran. */
  const next = async (files = {}) => {
    await site.push('master', { ...motd('x'), Puppetfile, ...files });
    const fetched = await fetch('--debug');
    dir = fetched.dir;
    return [await machine.sh(`cd ${dir}/modules/lib; ls; cat README`), fetched.stderr.includes('Deploying module')];
  };
  await next();
  expect(await next({ 'modules/own/README': '' })).toEqual(['README\none', false]);
  await site.push('master', { README: 'two' }, { repo: 'lib' });
  expect(await next()).toEqual(['README\ntwo', true]);
  await machine.sh(`echo edited > ${dir}/modules/lib/README`);
  expect(await next()).toEqual(['README\ntwo', true]);
  // A copy that fails half way, as on a file of the last release that cannot be read.
  await machine.write('/usr/local/bin/cp', '#!/bin/sh\nmkdir "$4"; echo half > "$4/README"; exit 1\n', '755');
  expect(await next().finally(() => machine.sh('rm /usr/local/bin/cp'))).toEqual(['README\ntwo', true]);

  const commit = await site.git('git -c user.name=A -c user.email=a@b commit-tree -m Late v1^{tree}', 'lib');
  Puppetfile = `mod 'lib', git: 'gitlab:lib.git', commit: '${commit}', default_branch: 'master'`;
  expect(await next()).toEqual(['README\ntwo', true]);
  await site.git(`git push -q origin ${commit}:refs/heads/late`, 'lib');
  expect(await next()).toEqual(['README\none', true]);

  Puppetfile = "mod 'lib', git: 'gitlab:lib.git', tag: 'v1'";
  expect(await next()).toEqual(['README\none', true]);
  await machine.sh(`git -C ${STATE}/cache/r10k/*lib* tag -f v1 master`);
  expect(await next()).toEqual(['README\ntwo', true]);
  await machine.sh(`find ${STATE}/cache/r10k/*lib*/objects -type f -delete`);
  expect(await next()).toEqual(['README\none', true]);
});
