// What a Linux executable asks of a machine. It reads the file, since ldd knows only this machine's architecture.

/** The start of a 64-bit, little-endian ELF file. */
const MAGIC = '\x7fELF\x02\x01';
const SHT_DYNAMIC = 6;
const SHT_GNU_VERNEED = 0x6ffffffe;
const DT_NEEDED = 1n;

function sectionsOf(bytes) {
  const [table, entrySize, count] = [Number(bytes.readBigUInt64LE(40)), bytes.readUInt16LE(58), bytes.readUInt16LE(60)];
  return Array.from({ length: count }, (_, index) => {
    const header = bytes.subarray(table + index * entrySize);
    const [start, size] = [24, 32].map((at) => Number(header.readBigUInt64LE(at)));
    return { type: header.readUInt32LE(4), link: header.readUInt32LE(40), data: bytes.subarray(start, start + size) };
  });
}

/** A list in which each entry holds, at `nextAt`, the distance to the next one. */
function* chain(first, nextAt) {
  for (let entry = first, step = 1; step > 0; entry = entry.subarray(step)) {
    yield entry;
    step = entry.readUInt32LE(nextAt);
  }
}

function librariesOf(sections) {
  const [dynamic, versions] = [SHT_DYNAMIC, SHT_GNU_VERNEED].map((type) => sections.find((each) => each.type === type));
  const libraries = new Map();
  if (!dynamic || !versions) return libraries;
  const strings = sections[dynamic.link].data;
  const textAt = (offset) => strings.toString('latin1', offset, strings.indexOf(0, offset));
  for (let at = 0; at < dynamic.data.length; at += 16)
    if (dynamic.data.readBigUInt64LE(at) === DT_NEEDED) libraries.set(textAt(dynamic.data.readUInt32LE(at + 8)), []);
  for (const library of chain(versions.data, 12)) {
    const names = [...chain(library.subarray(library.readUInt32LE(8)), 12)].map((each) => textAt(each.readUInt32LE(8)));
    libraries.set(textAt(library.readUInt32LE(4)), names);
  }
  return libraries;
}

/**
 * `{ machine, libraries }`, where `libraries` maps each soname to the symbol versions that are needed of it.
 * Undefined for another kind of file, or one that is cut short.
 */
export function readElf(bytes) {
  if (bytes.toString('latin1', 0, MAGIC.length) !== MAGIC) return undefined;
  try {
    return { machine: bytes.readUInt16LE(18), libraries: librariesOf(sectionsOf(bytes)) };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
