import { dirname } from 'node:path';
import { isMap, isNode, isScalar, type Pair } from 'yaml';
import * as z from 'zod/mini';
import { errorCode, Failure, messageOf, reasonOf, usage } from '../system/failure.js';
import { MEGABYTE, readAtMost } from '../system/files/files.js';
import { decodeText } from '../system/text/decode.js';
import { didYouMean } from '../system/text/text.js';
import { badCharacterInYaml, NO_BREAK_SPACE, parseYaml, yamlReader } from '../system/text/yaml.js';
import { type Layer, parseLayer, type RawSetting } from './layer.js';
import { KEYS, type Key, keyNamed, nameOf } from './schema.js';
import { misreading } from './yaml-pitfalls.js';

const MAX_CONFIG_BYTES = MEGABYTE;
/** A file with more is some other file, and is read no further. */
const MAX_PROBLEMS = 100;

const LAYOUT = 'Write one "name: value" on each line, and indent with spaces.';

const rawValue = z.union([z.string(), z.array(z.string()), z.record(z.string(), z.string())]);

export function noConfigFile(path: string): Failure {
  return usage(`There is no config file ${path}.`, 'Check the path.');
}

/** The text of a config file, however it was saved. `parseConfig` refuses a stray byte, and still reads the rest. */
export function readConfigText(path: string): string {
  let bytes: Buffer | undefined;
  try {
    bytes = readAtMost(path, MAX_CONFIG_BYTES);
  } catch (error) {
    const hint = errorCode(error) === 'EACCES' ? 'Run it with sudo.' : 'Check the path.';
    const unreadable = usage(`Cannot read ${path}: ${reasonOf(error)}.`, hint);
    throw (errorCode(error) === 'ENOENT' ? noConfigFile(path) : unreadable).with({ cause: error });
  }
  if (bytes) return decodeText(bytes);
  const limit = `${MAX_CONFIG_BYTES / MEGABYTE} MB`;
  throw usage(`${path} is larger than ${limit}, the limit for a config file.`, 'Check the path.');
}

/** `key:`, `key: ~` and `key: null` leave a setting unset. */
function isBlank(node: unknown): boolean {
  return node === null || (isScalar(node) && node.type === 'PLAIN' && /^(|~|null)$/.test(String(node.value)));
}

function notYaml({ line, message }: { line: number; message: string }, path: string): Failure {
  if (message === NO_BREAK_SPACE) return usage(`${path}, line ${line}: ${message}.`, 'Type its spaces again.');
  const quoting = 'Put a value in single quotes if it holds ": ", or begins with a sign such as [.';
  return usage(`${path}, line ${line}: ${message}.`, `${LAYOUT}\n${quoting}`);
}

function unknownSetting(name: string, where: string, keys: readonly Key[]): Failure {
  const names = keys.map(nameOf);
  const all = keys === KEYS ? 'Run "papply config" to list the settings.' : `The file may have: ${names.join(', ')}.`;
  return usage(`${where}: there is no setting "${name}".`, didYouMean(name, names) ?? all);
}

/** Every scalar is read as text, so that `branch: 1.10` and `ref: 0012345` stay as they were written. */
export function parseConfig(text: string, path: string, keys: readonly Key[] = KEYS): Layer {
  const { contents, error: malformed, lineOf } = parseYaml(text);
  const at = (offset?: number): string => `${path}, line ${lineOf(offset)}`;
  const problems = malformed ? [notYaml(malformed, path)] : [];
  if (!isMap(contents) && !isBlank(contents) && problems.length === 0) {
    problems.push(usage(`${at(contents?.range[0])}: this is not a map of settings.`, LAYOUT));
  }
  const fault = badCharacterInYaml(text, { name: path, stage: 'settings' });

  const plain = yamlReader();
  const entries: RawSetting[] = [];
  const read = ({ key: keyNode, value }: Pair): RawSetting | Failure | undefined => {
    const name = String(keyNode);
    const line = at(isNode(keyNode) ? keyNode.range?.[0] : 0);
    const key = keyNamed(name);
    if (!key || !keys.includes(key)) return unknownSetting(name, line, keys);
    const twin = entries.find((entry) => entry.key === key);
    if (twin) return usage(`${line}: "${name}" is already set (${twin.where}).`, 'Keep one of the two.');
    if (isBlank(value) || !isNode(value)) return undefined;
    const misread = misreading(key, value, text, line);
    if (misread) return misread;
    const raw = rawValue.safeParse(plain(value));
    if (!raw.success)
      return usage(`${line}: "${name}" is nested too deeply.`, 'Put text that holds {}, [] or ": " in quotes.');
    return { key, raw: typeof raw.data === 'string' ? raw.data.trim() : raw.data, where: `${line}, ${name}` };
  };
  for (const pair of isMap(contents) ? contents.items : []) {
    if (problems.length >= MAX_PROBLEMS) break;
    try {
      const result = read(pair);
      if (result instanceof Failure) problems.push(result);
      else if (result) entries.push(result);
    } catch (error) {
      problems.push(usage(`${at(pair.key.range[0])}: ${messageOf(error)}.`, 'Put text that begins with * in quotes.'));
    }
  }

  const layer = parseLayer('file', entries, dirname(path));
  return { ...layer, problems: fault ? [fault] : [...problems, ...layer.problems] };
}
