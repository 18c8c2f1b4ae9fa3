import { dirname, join } from 'node:path';
import { usage } from '../../system/failure.js';
import { ensureDir, readIfExists } from '../../system/files/files.js';
import { writeAndSweep } from '../../system/files/unfinished.js';
import { redact } from '../../system/text/text.js';

/** A kind of file that names package repositories. */
export interface SourceFormat {
  dir: string;
  /** Why such a file must not be used, as the end of a sentence. */
  fault(text: string, allowHttp: boolean): string | undefined;
}

const NO_REPOSITORY = 'names no repository';
const UNSIGNED = 'would let unsigned packages in';

/** What a section of a .repo file gives to a setting. dnf drops quotes, and takes a comment for part of the value. */
function valuesOf(setting: string, section: string): string[] {
  const values = section.match(new RegExp(`(?<=^${setting}[ \\t]*=).*`, 'gm')) ?? [];
  return values.map((value) => value.trim().replace(/^(["'])(.*)\1$/, '$2'));
}

const isOff = (setting: string, section: string): boolean =>
  /^(0|false|no|off)$/i.test(valuesOf(setting, section).at(-1) ?? '');

function hasForgeableKey(section: string): boolean {
  const keys = /^gpgkey\s*=(.*\n[ \t])*.*/im.exec(section)?.[0] ?? '';
  return /\b(http|ftp):\/\//i.test(keys) || (/\bhttps:/i.test(keys) && isOff('sslverify', section));
}

function checksSignatures(section: string): boolean {
  const values = valuesOf('(pkg_)?gpgcheck', section);
  return values.length > 0 && values.every((value) => /^(1|true|yes|on)$/i.test(value));
}

export const DNF_REPO: SourceFormat = {
  dir: '/etc/yum.repos.d',
  fault(text, allowHttp) {
    const sections = text.split(/^(?=\[.+\])/m).filter((section) => /^\[(?!main\])/.test(section));
    if (sections.length === 0) return NO_REPOSITORY;
    const enabled = sections.filter((section) => !isOff('enabled', section));
    if (enabled.length === 0) return 'has no repository that is enabled';
    const [unsigned] = enabled.find((section) => !checksSignatures(section))?.match(/^\[.+?\]/) ?? [];
    if (unsigned) return `${UNSIGNED}: ${unsigned} needs gpgcheck=1, alone on its line`;
    if (allowHttp || !enabled.some(hasForgeableKey)) return undefined;
    return 'gets its gpgkey in plain text or without sslverify, which needs --allow-http';
  },
};

const NO_CHECK = /(?<=^[^#\n]*)\b(trusted|allow-insecure|allow-weak)\s*[=:](?!\s*(no|false)\b)\s*\w*/im;

export const APT_SOURCES: SourceFormat = {
  dir: '/etc/apt/sources.list.d',
  fault(text) {
    if (!/^\s*(deb\s|Types:)/im.test(text)) return NO_REPOSITORY;
    // apt drops quotes.
    const [option] = NO_CHECK.exec(text.replaceAll('"', '')) ?? [];
    return option && `${UNSIGNED}, with "${option}"`;
  },
};

interface SourceFile {
  name: string;
  text: string;
  format: SourceFormat;
}

/** Where the package manager would read the file. Undefined if it is there already. */
export function placeFor({ name, text, format }: SourceFile, allowHttp: boolean): string | undefined {
  const fault = format.fault(text, allowHttp);
  if (fault) throw usage(`--package-source: ${name} ${fault}.`, 'Fix the file. Nothing was added.');
  // apt passes over a file with any other character in its name, and both do if its ending has capitals.
  const path = join(
    format.dir,
    name.replace(/[^\w.-]/g, '-').replace(/\w+$/, (end) => end.toLowerCase()),
  );
  const old = readIfExists(path);
  if (old === undefined) return path;
  if (old === text) return undefined;
  throw usage(`--package-source: this machine has a different ${path}.`, 'Rename your file, or remove that one.');
}

export function saveSourceFile(path: string, text: string): void {
  ensureDir(dirname(path), 0o755);
  const hasLogin = /^\w*password\s*=/m.test(text) || redact(text) !== text;
  writeAndSweep(path, text, hasLogin ? 0o600 : 0o644);
}
