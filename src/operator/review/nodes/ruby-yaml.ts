import { Scalar } from 'yaml';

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
export function rubyScalar(node: Scalar): unknown {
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
