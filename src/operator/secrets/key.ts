// Hiera's dotted keys, such as shop::db.password, users.0.key and a."b.c".
import { usage } from '../../system/failure.js';

export type Path = readonly (string | number)[];

const SEGMENT = /\s*"[^"]+"\s*|\s*'[^']+'\s*|[^'".]+/g;
const INDEX = /^\d{1,15}$/;

export function parseKey(key: string): Path {
  const segments = key.match(SEGMENT) ?? [];
  if (segments.join('.') !== key || segments.some((each) => !each.trim()) || !/^\P{Cc}+$/u.test(key))
    throw usage(`"${key}" is not a Hiera key.`, `Write it as in shop::db.password, users.0.key or 'hosts."a.b"'.`);
  return segments
    .map((segment) => segment.trim())
    .map((text, at) => (at > 0 && INDEX.test(text) ? Number(text) : text.replace(/^["'](.*)["']$/, '$1')));
}

export function formatKey(path: Path): string {
  const quoted = (text: string): string => (text.includes('"') ? `'${text}'` : `"${text}"`);
  return path.map((each) => (/['".]|^\s|\s$/.test(String(each)) ? quoted(String(each)) : each)).join('.');
}
