// Declares the libraries that the carried Node needs. `libraries` maps each soname to its symbol versions.

/** The release of Debian's libstdc++6 that first had GLIBCXX_3.4.N, from N = 21. Any glibc 2.28 system has the earlier. */
const GCC_FROM_21 = ['5.2', '6', '7', '7', '8', '9', '9.2', '10.2', '11', '12', '13', '13.2', '14', '15', '16'];

const newest = (libraries, prefix) =>
  Math.max(
    0,
    ...[...libraries.values()]
      .flat()
      .filter((version) => version.startsWith(prefix))
      .map((version) => Number.parseInt(version.slice(prefix.length), 10)),
  );

const glibcOf = (libraries) => `2.${newest(libraries, 'GLIBC_2.')}`;
const gccOf = (libraries) => GCC_FROM_21[Math.max(0, newest(libraries, 'GLIBCXX_3.4.') - 21)];

/** Those that have one soname on every distribution. `name` is for people. */
const DECLARABLE = [
  {
    soname: /^(libc\.so\.6|libm\.so\.6|libdl\.so\.2|librt\.so\.1|libpthread\.so\.0|ld-linux-.*)$/,
    name: (all) => `glibc ${glibcOf(all)}`,
    deb: (all) => `libc6 (>= ${glibcOf(all)})`,
  },
  {
    soname: /^libstdc\+\+\.so\.6$/,
    name: (all) => `libstdc++ ${gccOf(all)}`,
    deb: (all) => gccOf(all) && `libstdc++6 (>= ${gccOf(all)})`,
  },
  // Debian 10 has the second name.
  { soname: /^libgcc_s\.so\.1$/, name: () => 'libgcc', deb: () => 'libgcc-s1 | libgcc1' },
  { soname: /^libatomic\.so\.1$/, name: () => 'libatomic', deb: () => 'libatomic1' },
];

const neededOf = (libraries) =>
  DECLARABLE.filter(({ soname }) => [...libraries.keys()].some((each) => soname.test(each)));

export const undeclarable = (libraries) =>
  [...libraries.keys()].filter((each) => !DECLARABLE.some(({ soname, deb }) => soname.test(each) && deb(libraries)));

export const libraryNames = (libraries) => neededOf(libraries).map(({ name }) => name(libraries));

export const debDepends = (libraries) => neededOf(libraries).map(({ deb }) => deb(libraries));

/** As rpm's own generator writes them, so that no distribution's name for a package comes into it. */
export const rpmRequires = (libraries) =>
  [...libraries].flatMap(([soname, versions]) => ['', ...versions].map((version) => `${soname}(${version})(64bit)`));
