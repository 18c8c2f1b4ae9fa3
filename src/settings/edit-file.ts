import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Document, isMap, isNode, isScalar, parse, parseDocument, Scalar, visit, YAMLMap } from 'yaml';
import { orUndefined } from '../system/best-effort.js';
import { ensureDir, statIfExists } from '../system/files/files.js';
import { assertOnlyOurs } from '../system/files/ownership.js';
import { writeAndSweep } from '../system/files/unfinished.js';
import { parseConfig, readConfigText } from './file.js';
import { formatValue, KEYS, type Key, keyNamed, nameOf, type Values } from './schema.js';

/** A key that is present and undefined is removed from the file. One that is absent is left alone. */
export type Changes = Partial<Values>;

const PRIVATE = 0o600;

function nodeFor(document: Document, key: Key, value: unknown): ReturnType<Document['createNode']> {
  const raw = formatValue(key, value);
  if (typeof raw === 'boolean') return new Scalar(String(raw));
  const node = document.createNode(raw);
  visit(node, {
    Scalar(_, scalar) {
      // Bare, `null` would unset the setting, and other tools would read `1.10` as a number.
      if (orUndefined(() => parse(String(scalar.value), { logLevel: 'error' })) !== scalar.value)
        scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return node;
}

function change(document: Document, map: YAMLMap, key: Key, value: unknown): void {
  const pair = map.items.find((each) => keyNamed(String(each.key)) === key);
  if (value === undefined) {
    // The comment above a setting may be the heading of the file, or of those that follow.
    const above = isNode(pair?.key) ? pair.key.commentBefore : undefined;
    const next = pair && map.items[map.items.indexOf(pair) + 1]?.key;
    if (above && isNode(next)) next.commentBefore = [above, next.commentBefore ?? []].flat().join('\n');
    else if (above) map.comment = [above, map.comment ?? []].flat().join('\n');
    map.delete(pair?.key);
    return;
  }
  const node = nodeFor(document, key, value);
  const old = pair?.value;
  if (isMap(old) && isMap(node)) {
    for (const entry of node.items) {
      const kept = old.get(String(entry.key), true);
      if (isScalar(kept) && isScalar(entry.value)) Object.assign(kept, entry.value);
      else old.set(entry.key, entry.value);
    }
    return;
  }
  if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore });
  map.set(pair?.key ?? new Scalar(nameOf(key)), node);
}

/** The text of a config file with these changes, and its other settings and its comments as they were. */
export function updatedConfig(text: string, path: string, changes: Changes): string {
  const { values, problems } = parseConfig(text, path);
  if (problems[0]) throw problems[0];
  const keys = KEYS.filter((key) => key in changes && !isDeepStrictEqual(changes[key], values[key]));
  if (keys.length === 0) return text;

  const document: Document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false });
  const old = document.contents;
  const map = isMap(old) ? old : Object.assign(new YAMLMap(), { commentBefore: old?.comment ?? old?.commentBefore });
  document.contents = map;
  for (const key of keys) change(document, map, key, changes[key]);
  const updated = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  const [problem] = parseConfig(updated, path).problems;
  if (problem) throw problem;
  return updated;
}

/** Makes the changes, and leaves a file that only its owner can read. Returns whether it had to write. */
export function updateConfigFile(path: string, changes: Changes): boolean {
  assertOnlyOurs(path, 'The config file');
  const stats = statIfExists(path);
  const text = stats ? readConfigText(path) : '';
  const updated = updatedConfig(text, path, changes);
  if (stats && updated === text && (stats.mode & 0o077) === 0) return false;
  ensureDir(dirname(path), 0o755);
  writeAndSweep(stats ? realpathSync(path) : path, updated, PRIVATE);
  return true;
}
