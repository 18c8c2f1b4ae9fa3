import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';

// The bundle's bytecode is made by the build, and lies beside it: FILE.cache is V8's own data, and then a checksum.
// So it is as safe from other users as the code is, and goes with it.

const SUM_BYTES = 20;

/**
 * V8 checks only its own version and the length of the source. It would run a damaged cache, that of a file before it
 * was patched, or that of another build of Node.
 */
function sumOf(source: Buffer, bytecode: Buffer): Buffer {
  return createHash('sha1').update(`${process.version} ${process.arch}`).update(source).update(bytecode).digest();
}

function scriptOf(file: string, source: Buffer, cachedData?: Buffer): Script {
  const wrapped = `(function(module,exports,require,__filename,__dirname){${source.toString()}\n})`;
  return new Script(wrapped, { filename: file, cachedData });
}

export function writeCache(file: string): void {
  const { setFlagsFromString } = createRequire(file)('node:v8') as typeof import('node:v8');
  const source = readFileSync(file);
  // Otherwise it would hold only the outermost function.
  setFlagsFromString('--no-lazy');
  const script = scriptOf(file, source);
  setFlagsFromString('--lazy');
  const bytecode = script.createCachedData();
  // V8 would copy data that did not begin at a multiple of eight bytes.
  writeFileSync(`${file}.cache`, Buffer.concat([bytecode, sumOf(source, bytecode)]));
}

function cachedScript(file: string): Script {
  const source = readFileSync(file);
  const cache = existsSync(`${file}.cache`) ? readFileSync(`${file}.cache`) : Buffer.alloc(0);
  const bytecode = cache.subarray(0, -SUM_BYTES);
  const isSound = sumOf(source, bytecode).equals(cache.subarray(-SUM_BYTES));
  return scriptOf(file, source, isSound ? bytecode : undefined);
}

/** Whether this Node would use the bytecode. Without it the bundle still loads, so nothing else shows a refusal. */
export function acceptsCache(file: string): boolean {
  return cachedScript(file).cachedDataRejected === false;
}

/** As `require`, without the time that it takes to compile the file. */
export function requireCached(file: string): unknown {
  const module = { exports: {} };
  const load = cachedScript(file).runInThisContext();
  load(module, module.exports, createRequire(file), file, dirname(file));
  return module.exports;
}
