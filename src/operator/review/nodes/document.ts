import { errorCode, type Failure, messageOf, reasonOf, usage } from '../../../system/failure.js';
import { MEGABYTE, readAtMost } from '../../../system/files/files.js';
import { decodeText, isCleanUtf8 } from '../../../system/text/decode.js';
import { parseGivenJson } from '../../../system/text/json.js';
import { clip, printable } from '../../../system/text/text.js';
import { badCharacterInYaml, parseYaml, yamlReader } from '../../../system/text/yaml.js';
import { rubyScalar } from './ruby-yaml.js';

const MAX_MEGABYTES = 8;

export const HOW_TO_SAVE = 'Save what "papply facts" prints on the machine, or use "papply fleet facts --out DIR".';

/** What Puppet, Facter, Ruby, sudo and ssh say beside their answer, and a `2>&1` or a terminal puts in the file. */
const REMARKS = [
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

function readBytes(file: string): Buffer {
  let bytes: Buffer | undefined;
  try {
    bytes = readAtMost(file, MAX_MEGABYTES * MEGABYTE);
  } catch (error) {
    throw unreadable(file, error);
  }
  if (!bytes)
    throw usage(
      `${file} is larger than the limit of ${MAX_MEGABYTES} MB for one machine's facts.`,
      'Keep one machine in each file, and leave out the largest facts.',
    );
  return bytes;
}

/** Blanks the remarks above and below the document, so that its lines keep their numbers. */
function withoutRemarks(text: string): string {
  const lines = text.split('\n');
  const isContent = (line: string): boolean => {
    const plain = printable(line);
    return plain.trim() !== '' && !REMARKS.some((remark) => remark.test(plain));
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

/** The JSON or YAML in a file of facts, whatever the file's name says that it is. */
export function readDocument(file: string): unknown {
  const bytes = readBytes(file);
  const whole = decodeText(bytes);
  const text = withoutRemarks(whole);
  const notText = !isCleanUtf8(bytes) && badCharacterInYaml(text, { name: file, stage: 'settings' });
  if (notText) throw notText;
  if (text === '') {
    const said = clip(printable(whole).trim(), 500);
    throw usage(said ? `${file} holds no facts, only this:\n${said}` : `${file} is empty.`, HOW_TO_SAVE);
  }
  const start = text.trimStart();
  if (/^[\w.-]+ => /.test(start))
    throw usage(
      `${file} holds Facter's plain output, which does not tell text from numbers.`,
      'Save what "facter --json --show-legacy" prints, or better, "papply facts".',
    );
  return /^[[{]/.test(start) ? parseGivenJson(text, file, HOW_TO_SAVE) : fromYaml(text, file);
}
