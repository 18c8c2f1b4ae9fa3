import { Scalar } from 'yaml';
import { MAX_FACT_LEVELS } from '../../../contract/node.js';
import { errorCode, type Failure, messageOf, reasonOf, usage } from '../../../system/failure.js';
import { MEGABYTE, readAtMost } from '../../../system/files/files.js';
import { decodeText, isCleanUtf8 } from '../../../system/text/decode.js';
import { isDeeperThan, parseGivenJson } from '../../../system/text/json.js';
import { clip, printable } from '../../../system/text/text.js';
import { badCharacterInYaml, parseYaml, yamlReader } from '../../../system/text/yaml.js';

const INTEGER = /^([-+]?)(0b[01]+|0x[\da-fA-F]+|0[0-7]*|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\d+\.\d*|\.\d+)([eE][-+]\d+)?$/;

function numberIn(text: string): number | undefined {
  const bare = text.replace(/(?<=\d)[,_](?=\d)/g, '');
  if (FLOAT.test(bare)) return Number(bare);
  const [, sign, digits] = INTEGER.exec(bare) ?? [];
  if (digits === undefined) return undefined;
  const size = Number(digits.replace(/^0(?=\d)/, '0o'));
  return sign === '-' ? -size : size;
}

/**
 * The value that Ruby's YAML gives a scalar. Ruby quotes only what it would itself misread, so the rules of any other
 * parser would turn text such as `y`, `1e3` or `0o7` into something else. Symbols and times are text, as in any fact.
 */
function rubyScalar(node: Scalar): unknown {
  const text = node.source ?? '';
  const tag = node.tag?.replace('tag:yaml.org,2002:', '!');
  if (tag === '!binary') return Buffer.from(text, 'base64').toString();
  const typed = tag ? ['!int', '!float', '!bool', '!null'].includes(tag) : node.type === Scalar.PLAIN;
  if (!typed) return text;
  if (/^(|~|null)$/i.test(text)) return null;
  if (/^(true|yes|on)$/i.test(text)) return true;
  if (/^(false|no|off)$/i.test(text)) return false;
  return numberIn(text) ?? text.replace(/^:(?=.)/, '');
}

const MAX_MEGABYTES = 8;

/** What `--facts` calls the standard input. */
export const STDIN = '-';

export const HOW_TO_SAVE = 'Save what "papply facts" prints on the machine, or use "papply fleet facts --out DIR".';

/** What Puppet, Facter, Ruby, sudo and ssh print beside their output, and a `2>&1` or a terminal puts in the file. */
const LOG_LINES = [
  /^(Warning|Notice|Info|Debug|Error): /,
  /^\s+\((location|file): /,
  /^\[\d{4}-\d\d-\d\d [\d:. ]+\] [A-Z]+ /,
  /^\/\S+:\d+: warning: /,
  /^sudo: (unable to |a password |a terminal |no tty )/,
  /^(Shared c|C)onnection to \S+ closed\.$/,
];

export function unreadable(path: string, error: unknown): Failure {
  if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR')
    return usage(`There are no facts at ${path}: it does not exist.`, HOW_TO_SAVE);
  const hint = errorCode(error) === 'EACCES' ? 'Saved facts are private to whoever collected them.' : undefined;
  return usage(`Cannot read the facts at ${path}: ${reasonOf(error)}.`, hint);
}

function readBytes(source: string | number, file: string): Buffer {
  let bytes: Buffer | undefined;
  try {
    bytes = readAtMost(source, MAX_MEGABYTES * MEGABYTE);
  } catch (error) {
    throw unreadable(file, error);
  }
  if (!bytes)
    throw usage(
      `${file} is larger than the limit of ${MAX_MEGABYTES} MB for a file of facts.`,
      'Keep one machine in each file, and leave out the largest facts.',
    );
  return bytes;
}

/** Blanks such lines above and below the document, so that its lines keep their numbers. */
function withoutLogLines(text: string): string {
  const lines = text.split('\n');
  const isContent = (line: string): boolean => {
    const plain = printable(line);
    return plain.trim() !== '' && !LOG_LINES.some((pattern) => pattern.test(plain));
  };
  const first = lines.findIndex(isContent);
  return first < 0 ? '' : '\n'.repeat(first) + lines.slice(first, lines.findLastIndex(isContent) + 1).join('\n');
}

function fromYaml(text: string, file: string): unknown {
  // It comes with text from a web page, and YAML would take the name and its value for one word.
  const glued = text.split('\n').findIndex((line) => /^ *[\w.-]+:\u00a0/.test(line));
  if (glued >= 0) throw usage(`${file}, line ${glued + 1}: a no-break space follows the colon.`, 'Type a plain space.');
  const { contents, error } = parseYaml(`${text}\n`);
  if (error) throw usage(`${file}, line ${error.line}: this is neither JSON nor YAML: ${error.message}.`, HOW_TO_SAVE);
  try {
    return yamlReader({ merge: true, scalar: rubyScalar })(contents);
  } catch (fault) {
    throw usage(`${file} cannot be read as YAML: ${messageOf(fault)}.`, HOW_TO_SAVE);
  }
}

/** The JSON or YAML in a file of facts, whatever the file's name says that it is. Messages call it `file`. */
export function readDocument(path: string, file: string): unknown {
  const bytes = readBytes(path === STDIN ? 0 : path, file);
  const whole = decodeText(bytes);
  const text = withoutLogLines(whole);
  const notText = !isCleanUtf8(bytes) && badCharacterInYaml(text, { name: file, stage: 'settings' });
  if (notText) throw notText;
  if (text === '') {
    const start = clip(printable(whole).trim(), 500);
    throw usage(start ? `${file} holds no facts, only this:\n${start}` : `${file} is empty.`, HOW_TO_SAVE);
  }
  const start = text.trimStart();
  if (/^[\w.-]+ => /.test(start))
    throw usage(
      `${file} holds Facter's plain output, which does not tell text from numbers.`,
      'Save what "facter --json --show-legacy" prints, or better, "papply facts".',
    );
  const document = /^[[{]/.test(start) ? parseGivenJson(text, file, HOW_TO_SAVE) : fromYaml(text, file);
  if (isDeeperThan(MAX_FACT_LEVELS, document))
    throw usage(`${file} is nested deeper than the limit of ${MAX_FACT_LEVELS} levels.`, 'Leave that fact out.');
  return document;
}
