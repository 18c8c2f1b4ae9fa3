// Each format: the tool that it needs, its file's name, and a `build` that resolves to the path of what it made.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { debDepends, rpmRequires } from './libraries.mjs';
import { stageSelfContained, stageSystem } from './stage.mjs';
import { run } from './tools.mjs';

const DESCRIPTION = [
  'papply fetches a branch of the control repository and runs puppet apply on it.',
  'It carries its own Node.js, and puts no node on PATH.',
];

/** Both package managers sort 1.0.0~rc.1 before 1.0.0. */
const systemVersion = ({ version }) => version.replaceAll('-', '~');

const textOf = (name) => readFileSync(new URL(name, import.meta.url), 'utf8');

/** One of the packages' scripts, which runs only if the shell's `condition` holds. */
const scriptlet = (condition, name) => `${condition} || exit 0\n${textOf('shared.sh')}\n${textOf(name)}`;

const npm = {
  tool: 'npm',
  from: 'npm',
  fileName: ({ about }) => `papply-${about.version}.tgz`,
  async build(release, { work }) {
    const offline = ['--offline', '--no-update-notifier', `--cache=${join(work, 'cache')}`];
    await run('npm', ['pack', ...offline, `--pack-destination=${work}`], { cwd: release.app });
    return join(work, npm.fileName(release));
  },
};

const tar = {
  tool: 'tar',
  from: 'GNU tar',
  fileName: ({ about, runtime }) => `papply-${about.version}-linux-${runtime.arch.node}.tar.gz`,
  async build(release, { work, level }) {
    stageSelfContained(release, join(work, 'papply'));
    // Root unpacks it and keeps the owners, so they must not be the builder's.
    const owners = ['--owner=0', '--group=0', '--numeric-owner'];
    const compress = `--use-compress-program=gzip -n -${level}`;
    await run('tar', ['--create', '--file=out', '--sort=name', ...owners, compress, 'papply'], { cwd: work });
    return join(work, 'out');
  },
};

// Puppet is no dependency: it has several package names, and some of them start an agent. Bootstrap installs it.
const deb = {
  tool: 'dpkg-deb',
  from: 'the package dpkg',
  fileName: ({ about, runtime }) => `papply_${systemVersion(about)}_${runtime.arch.deb}.deb`,
  async build(release, { work, level }) {
    const { about, runtime } = release;
    const root = join(work, 'root');
    stageSystem(release, root, 'vendor-completions');
    const control = `Package: papply
Version: ${systemVersion(about)}
Architecture: ${runtime.arch.deb}
Maintainer: The papply authors
Installed-Size: ${Number.parseInt(await run('du', ['-sk', '--apparent-size', root]), 10)}
Depends: ${debDepends(runtime.libraries).join(', ')}
Recommends: git, openssh-client, ca-certificates
Section: admin
Priority: optional
Description: ${about.description}
 ${DESCRIPTION.join('\n ')}
`;
    mkdirSync(join(root, 'DEBIAN'));
    writeFileSync(join(root, 'DEBIAN/control'), control);
    // A plain removal keeps the schedule, as it does a package's config, so that installing it again resumes the runs.
    const scripts = {
      postinst: scriptlet('[ "$1" = configure ]', 'upgrade.sh'),
      postrm: scriptlet('[ "$1" = purge ]', 'unschedule.sh'),
    };
    for (const [name, text] of Object.entries(scripts))
      writeFileSync(join(root, 'DEBIAN', name), `#!/bin/sh\nset -e\n${text}`, { mode: 0o755 });
    const sums = await run('find', ['usr', '-type', 'f', '-exec', 'md5sum', '{}', '+'], { cwd: root });
    writeFileSync(join(root, 'DEBIAN/md5sums'), sums);
    await run('dpkg-deb', ['--root-owner-group', '-Zgzip', `-z${level}`, '--build', root, join(work, 'out')]);
    return join(work, 'out');
  },
};

const rpm = {
  tool: 'rpmbuild',
  from: 'the package rpm (Debian, Ubuntu) or rpm-build (Red Hat)',
  fileName: ({ about, runtime }) => `papply-${systemVersion(about)}-1.${runtime.arch.rpm}.rpm`,
  async build(release, { work, level }) {
    const { about, runtime } = release;
    stageSystem(release, join(work, 'root'), 'site-functions');
    const spec = `# Node ships as it was built: not stripped, and with no build-id link to clash with another copy's.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w${level}.gzdio

Name: papply
Version: ${systemVersion(about)}
Release: 1
Summary: ${about.description}
License: ${about.license}
AutoReqProv: no
Requires: ${rpmRequires(runtime.libraries).join(', ')}, /bin/sh, /usr/bin/flock
Recommends: git-core, openssh-clients, ca-certificates

%description
${DESCRIPTION.join('\n')}

%install
cp -al "%{_topdir}/root/." "%{buildroot}"

%post
${scriptlet('[ "$1" -ge 1 ]', 'upgrade.sh')}
%postun
${scriptlet('[ "$1" = 0 ]', 'unschedule.sh')}
%files
%defattr(-,root,root,-)
/usr/bin/papply
/usr/lib/papply
/usr/share/bash-completion/completions/papply
/usr/share/zsh/site-functions/_papply
%doc /usr/share/man/man1/papply.1.gz
%dir /usr/share/doc/papply
%doc /usr/share/doc/papply/*.md
%doc /usr/share/doc/papply/docs
%doc /usr/share/doc/papply/examples
%license /usr/share/doc/papply/copyright
`;
    writeFileSync(join(work, 'papply.spec'), spec);
    const places = { _topdir: work, _tmppath: work, _dbpath: join(work, 'db'), _rpmdir: work, _rpmfilename: 'out' };
    const defines = Object.entries(places).map(([name, value]) => `--define=${name} ${value}`);
    await run('rpmbuild', ['-bb', `--target=${runtime.arch.rpm}-linux`, ...defines, join(work, 'papply.spec')]);
    return join(work, 'out');
  },
};

export const FORMATS = { npm, tar, deb, rpm };
