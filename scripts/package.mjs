// Builds the release files from the source. It writes only to its output folder, and downloads only a Node that is asked for.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { downloadNodes, isVersion } from './package/download.mjs';
import { FORMATS } from './package/formats.mjs';
import { ARCHITECTURES, findRuntime } from './package/runtime.mjs';
import { CHECKOUT, stageApp, stageFor } from './package/stage.mjs';
import { supportWarning } from './package/support.mjs';
import { isInstalled, sha256Of } from './package/tools.mjs';

const NAMES = Object.keys(FORMATS);
const ARCH_NAMES = ARCHITECTURES.map(({ node }) => node);
const USAGE = `Usage: npm run package -- [OPTION...]

  --out DIR       where the files go (default: release)
  --formats LIST  some of ${NAMES.join(',')} (default: all)
  --node VERSION  download that Node, such as 24 or 24.16.0, and carry it
  --node FILE     carry that bin/node of an official Linux build
                  (default: the running Node)
  --arch LIST     some of ${ARCH_NAMES.join(',')}, with --node VERSION (default: this machine's)
  --fast          compress less, for tests`;

const OPTIONS = {
  out: { type: 'string' },
  formats: { type: 'string', default: NAMES.join(',') },
  node: { type: 'string', default: process.execPath },
  arch: { type: 'string' },
  fast: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
};

/** npm runs scripts in the checkout, but a path is meant from where it was typed. */
const typedPath = (path) =>
  resolve(['package', 'release'].includes(process.env.npm_lifecycle_event) ? process.env.INIT_CWD : '.', path);

function listOf(text, kind, known) {
  const names = [...new Set(text.split(','))];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no ${kind} "${unknown}".`);
  return names;
}

function readOptions() {
  try {
    const { values } = parseArgs({ options: OPTIONS });
    if (values.arch !== undefined && !isVersion(values.node))
      throw new Error('--arch needs --node VERSION. A Node that is here has its own architecture.');
    return {
      ...values,
      names: listOf(values.formats, 'format', NAMES),
      architectures: isVersion(values.node) ? listOf(values.arch ?? process.arch, 'architecture', ARCH_NAMES) : [],
      out: values.out ? typedPath(values.out) : join(CHECKOUT, 'release'),
    };
  } catch (error) {
    throw new Error(`${error.message}\n${USAGE}`);
  }
}

async function findRuntimes({ names, node, architectures, scratch }) {
  if (names.every((name) => name === 'npm')) return [];
  if (!isVersion(node)) return [await findRuntime(typedPath(node))];
  // Only starting one of these tells its version, so a release is refused unless every architecture gets its bytecode.
  return Promise.all((await downloadNodes(node, architectures, scratch)).map(findRuntime));
}

function warnAbout([runtime]) {
  const warnings = [
    runtime?.cannotStart && `These packages have no bytecode, so papply starts more slowly.\n${runtime.cannotStart}`,
    runtime && supportWarning(runtime.major),
  ];
  for (const warning of warnings.filter(Boolean)) console.error(`Warning: ${warning}`);
}

async function buildFormat(name, release, { out, fast, scratch }) {
  const { tool, from, fileName, build } = FORMATS[name];
  if (!isInstalled(tool))
    throw new Error(`The ${name} format needs ${tool}. Install ${from}, or leave ${name} out of --formats.`);
  const work = mkdtempSync(join(scratch, name));
  const file = fileName(release);
  copyFileSync(await build(release, { work, level: fast ? 1 : 6 }), join(out, file));
  console.log(join(out, file));
  return file;
}

/** Keeps the lines of files that an earlier call built, so that a folder can gather several architectures. */
function writeSums(out, files) {
  const path = join(out, 'SHA256SUMS');
  const earlier = existsSync(path) ? (readFileSync(path, 'utf8').match(/(?<= {2}).+/g) ?? []) : [];
  const present = [...new Set([...earlier, ...files])].filter((file) => existsSync(join(out, file))).sort();
  writeFileSync(path, present.map((file) => `${sha256Of(join(out, file))}  ${file}\n`).join(''));
  console.log(path);
}

async function main() {
  const options = readOptions();
  if (options.help) return console.log(USAGE);
  if (!existsSync(join(CHECKOUT, 'node_modules/esbuild')))
    throw new Error('The build tools are not installed. Run "npm ci" first.');

  process.umask(0o022);
  const scratch = mkdtempSync(join(tmpdir(), 'papply-package-'));
  try {
    const runtimes = await findRuntimes({ ...options, scratch });
    const plain = await stageApp(join(scratch, 'app'));
    const carrying = await Promise.all(runtimes.map((each) => stageFor(each, plain, join(scratch, each.arch.node))));
    mkdirSync(options.out, { recursive: true });
    const results = await Promise.allSettled(
      options.names.flatMap((name) =>
        (name === 'npm' ? [plain] : carrying).map((release) => buildFormat(name, release, { ...options, scratch })),
      ),
    );
    const built = results.flatMap(({ value }) => value ?? []);
    if (built.length > 0) writeSums(options.out, built);
    warnAbout(runtimes);
    const problems = [...new Set(results.flatMap(({ reason }) => reason?.message ?? []))];
    if (problems.length > 0) throw new Error(problems.join('\n'));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

await main().catch((error) => {
  console.error(`Error: ${error.message}`);
  process.exitCode = 1;
});
