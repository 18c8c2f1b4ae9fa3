// Builds the release files from the source. It downloads nothing, and writes only to its output folder.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { FORMATS } from './package/formats.mjs';
import { findRuntime } from './package/runtime.mjs';
import { CHECKOUT, stageApp } from './package/stage.mjs';
import { isInstalled } from './package/tools.mjs';

const NAMES = Object.keys(FORMATS);
const USAGE = `Usage: npm run package -- [--out DIR] [--formats ${NAMES.join(',')}] [--node FILE] [--fast]

  --out DIR       where the files go (default: release)
  --formats LIST  which of them to build (default: all)
  --node FILE     bin/node of an official Linux build, to carry instead of the running Node
  --fast          compress less, for tests`;

const OPTIONS = {
  out: { type: 'string' },
  formats: { type: 'string', default: NAMES.join(',') },
  node: { type: 'string', default: process.execPath },
  fast: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
};

/** npm runs scripts in the checkout, but a path is meant from where it was typed. */
const typedPath = (path) => resolve(process.env.npm_lifecycle_event === 'package' ? process.env.INIT_CWD : '.', path);

function readOptions() {
  try {
    const { values } = parseArgs({ options: OPTIONS });
    const names = [...new Set(values.formats.split(','))];
    const unknown = names.find((name) => !NAMES.includes(name));
    if (unknown !== undefined) throw new Error(`There is no format "${unknown}".`);
    return { ...values, names, out: values.out ? typedPath(values.out) : join(CHECKOUT, 'release') };
  } catch (error) {
    throw new Error(`${error.message}\n${USAGE}`);
  }
}

async function buildFormat(name, release, { out, fast, scratch }) {
  const { tool, from, fileName, build } = FORMATS[name];
  if (!isInstalled(tool))
    throw new Error(`The ${name} format needs ${tool}. Install ${from}, or leave ${name} out of --formats.`);
  const work = join(scratch, name);
  mkdirSync(work);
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
  const sumOf = (file) =>
    createHash('sha256')
      .update(readFileSync(join(out, file)))
      .digest('hex');
  writeFileSync(path, present.map((file) => `${sumOf(file)}  ${file}\n`).join(''));
  console.log(path);
}

async function main() {
  const options = readOptions();
  if (options.help) return console.log(USAGE);
  if (!existsSync(join(CHECKOUT, 'node_modules/esbuild')))
    throw new Error('The build tools are not installed. Run "npm ci" first.');
  const runtime = options.names.some((name) => name !== 'npm') ? findRuntime(typedPath(options.node)) : undefined;

  process.umask(0o022);
  mkdirSync(options.out, { recursive: true });
  const scratch = mkdtempSync(join(tmpdir(), 'papply-package-'));
  try {
    const release = { ...(await stageApp(join(scratch, 'app'))), runtime };
    const results = await Promise.allSettled(
      options.names.map((name) => buildFormat(name, release, { ...options, scratch })),
    );
    const built = results.flatMap(({ value }) => value ?? []);
    if (built.length > 0) writeSums(options.out, built);
    const problems = results.flatMap(({ reason }) => reason?.message ?? []);
    if (problems.length > 0) throw new Error(problems.join('\n'));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

await main().catch((error) => {
  console.error(`Error: ${error.message}`);
  process.exitCode = 1;
});
