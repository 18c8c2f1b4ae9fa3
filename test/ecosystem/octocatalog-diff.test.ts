import { expect, test } from 'vitest';
import { names, useDeveloper } from '../support/developer.js';

const { asDev, edit, commit, diff } = useDeveloper('octocatalog-diff');

test('it agrees with octocatalog-diff, but for the defined types around a change', async () => {
  const site = (port, extra) => ({
    'manifests/site.pp': `define app ($port) {
        file { "/etc/\${title}": content => "port \${port}\\n" }
        exec { "check \${title}": command => "/bin/check \${port}" } }
      app { 'shop': port => ${port} }
      app { 'blog': port => 1 }
      package { '${extra}': }
      file { '/etc/banner': source => 'puppet:///modules/base/banner' }`,
    'modules/base/files/banner': `Welcome to ${extra}\n`,
  });
  await commit('second', site(80, 'vim'));
  await commit('second', site(81, 'nano'), 'git checkout -qb change');
  await edit('.', { 'web1.yaml': 'name: web1\nvalues:\n  kernel: Linux\n' });

  const theirs = await asDev(
    'second',
    'octocatalog-diff --basedir . -n web1 --fact-file ~/web1.yaml --from main --to change --puppet-binary /usr/bin/puppet --no-hiera-config --output-format json',
  );
  expect(theirs.code, theirs.output).toBe(2);
  const listed = (sign) =>
    JSON.parse(theirs.stdout).diff.flatMap(({ diff_type, type, title }) =>
      diff_type === sign && type !== 'App' ? `${type}[${title}]` : [],
    );
  const { code, nodes } = await diff('second', 'main change --facts ~/web1.yaml');
  expect(code).toBe(0);
  expect(names(nodes.web1.changed)).toHaveLength(3);
  expect([nodes.web1.added, nodes.web1.removed, nodes.web1.changed].map(names)).toEqual(
    ['+', '-', '~'].map((sign) => listed(sign).sort()),
  );
});
