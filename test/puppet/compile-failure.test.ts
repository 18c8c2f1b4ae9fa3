import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileFailure, coreTypeHint, lineAtFault } from '../../src/puppet/compile-failure.js';
import { asInRepository } from '../../src/puppet/repository-paths.js';
import { scratchDir } from '../support/scratch.js';

test.each([
  ["Unknown resource type: 'ssh_authorized_key' (file: /site.pp)", /puppet-module-puppetlabs-sshkeys-core/],
  ['Resource type not found: Mount (file: /site.pp)', /puppet-module-puppetlabs-mount-core/],
  ['Invalid resource type selboolean', /puppet-module-puppetlabs-selinux-core/],
  ["Unknown resource type: 'yumrepo'", /puppetlabs-yumrepo_core to the repository\.$/],
])('%s', (error, cure) => {
  expect(coreTypeHint(error)).toMatch(cure);
});

test("a site's own types are not taken for Puppet's", () => {
  for (const type of ['cron::job', 'hosts', 'my::host'])
    expect(coreTypeHint(`Unknown resource type: '${type}'`)).toBeUndefined();
});

const LINK = '/run/papply/environments/master';

function codeOf(more = {}) {
  const dir = scratchDir();
  mkdirSync(join(dir, 'puppet'));
  writeFileSync(join(dir, 'puppet/site.pp'), '# Top\r\n\tinclude nope\r\n');
  writeFileSync(join(dir, 'puppet/common.yaml'), 'password: "s3cret\n');
  const code = { dir, commit: 'abcdef123', environment: 'master', environmentsDir: '/run/papply/environments' };
  return { ...code, ...more, inRepository: asInRepository(code, { subdir: 'puppet' }) };
}

test("an error has the repository's path, and the line if that is code", () => {
  const said = (file, line) => `Evaluation Error: Odd (file: ${LINK}/${file}, line: ${line}, column: 2) on node web1`;
  const { message } = compileFailure(codeOf(), said('site.pp', 2));
  const first = 'Commit abcdef1 does not compile: Odd (file: puppet/site.pp, line: 2, column: 2)';
  expect(message).toBe(first);
  expect(lineAtFault(codeOf(), said('site.pp', 2))).toBe('puppet/site.pp:2 | include nope');
  for (const error of [said('common.yaml', 1), said('site.pp', 9), said('gone.pp', 1)])
    expect(lineAtFault(codeOf(), error)).toBeUndefined();
});

test("an error in a template points into it, and leaves out the template's variables", () => {
  const code = codeOf();
  writeFileSync(join(code.dir, 'puppet/a.erb'), '<%= nope %>');
  const detail = `undefined local variable or method 'nope' for #<Puppet::Parser::TemplateWrapper:0x1 @key="s3cret">`;
  const error = `Failed to parse template m/a.erb:\n  Filepath: ${LINK}/a.erb\n  Line: 1\n  Detail: ${detail}\n (file: ${LINK}/site.pp, line: 2)`;
  expect(compileFailure(code, error).message).toBe(
    "Commit abcdef1 does not compile: undefined local variable or method 'nope' (file: puppet/a.erb, line: 1)",
  );
  expect(lineAtFault(code, error)).toBe('puppet/a.erb:1 | <%= nope %>');
});

test('a path that only begins like the link is not taken for it', () => {
  expect(codeOf().inRepository(`${LINK}_old/a, ${LINK}`)).toBe('$environmentpath/master_old/a, puppet');
});

test.each([
  [`Syntax error at '}' (file: ${LINK}/site.pp, line: 1)`, /^Fix the code, and push again\.$/],
  ['Could not find class ::puppetdb for puppetdb01 on node puppetdb01', /^Fix the name, or add its module/],
  ["Failed to execute '/pdb/query/v4/resources' on at least 1 of the following 'server_urls'", /PuppetDB is up/],
  ["Unknown resource type: 'concat'", /add its module/],
  ["Unknown resource type: 'cron'", /puppetlabs-cron_core/],
  ['Could not autoload puppet/type/a: cannot load such file -- toml', /^Install that library/],
  ['Could not run: failed to allocate memory', /short of memory/],
  ['Unable to parse (/etc/puppet/hiera.yaml): odd', /this machine's own/],
  ['Something else', /^If the code is at fault/],
])('the advice for: %s', (error, hint) => {
  expect(compileFailure(codeOf(), error).hint).toMatch(hint);
  expect(compileFailure(codeOf({ folder: { path: '/vagrant' } }), error).hint).not.toContain('push');
});
