import { basename, join } from 'node:path';
import type { Emit } from '../../system/events.js';
import { usage } from '../../system/failure.js';
import { ensureDir, readIfExists } from '../../system/files/files.js';
import { writeAndSweep } from '../../system/files/unfinished.js';
import { keyOf } from '../../system/hash.js';
import { redact } from '../../system/text/text.js';

/** A kind of file that names package repositories. */
export interface SourceFormat {
  dir: string;
  /** Why such a file must not be used, as the end of a sentence. */
  fault(text: string, allowHttp: boolean): string | undefined;
}

const NO_REPOSITORY = 'names no repository';
const UNSIGNED = 'would let unsigned packages in';

export const DNF_REPO: SourceFormat = {
  dir: '/etc/yum.repos.d',
  fault(text, allowHttp) {
    const repositories = text.split(/^\[.+\]/m).slice(1);
    if (repositories.length === 0) return NO_REPOSITORY;
    const checks = (repository: string): boolean => {
      const values = repository.match(/(?<=^(pkg_)?gpgcheck *=).*/gm) ?? [];
      return values.length > 0 && values.every((value) => /^(1|true|yes|on)$/i.test(value.trim()));
    };
    if (!repositories.every(checks)) return `${UNSIGNED}, since a repository in it lacks gpgcheck=1`;
    const plainKey = /^gpgkey *=(.*\n[ \t])*.*\b(http|ftp):\/\//im.test(text);
    return plainKey && !allowHttp ? 'gets its gpgkey in plain text, which needs --allow-http' : undefined;
  },
};

export const APT_SOURCES: SourceFormat = {
  dir: '/etc/apt/sources.list.d',
  fault(text) {
    if (!/^\s*(deb\s|Types:)/im.test(text)) return NO_REPOSITORY;
    const [option] =
      /(?<=^[^#\n]*)\b(trusted|allow-insecure|allow-weak)[=:](?!\s*(no|false)\b)\s*\w+/im.exec(text) ?? [];
    return option && `${UNSIGNED}, with "${option}"`;
  },
};

interface SourceFile {
  name: string;
  text: string;
  format: SourceFormat;
}

/** Puts the file where the package manager reads it. */
export function saveSourceFile({ name, text, format }: SourceFile, allowHttp: boolean, emit: Emit): void {
  const fault = format.fault(text, allowHttp);
  if (fault) throw usage(`--package-source: ${name} ${fault}.`, 'Fix the file. Nothing was added.');
  // apt passes over a file with any other character in its name.
  const path = join(format.dir, name.replace(/[^\w.-]/g, '-'));
  const old = readIfExists(path);
  if (old === text) return;
  if (old !== undefined) {
    const kept = `${path}.${keyOf(old)}.bak`;
    writeAndSweep(kept, old);
    emit('notice', `Keeping the earlier ${path} as ${basename(kept)}.`);
  }
  ensureDir(format.dir, 0o755);
  const hasLogin = /^\w*password *=/m.test(text) || redact(text) !== text;
  writeAndSweep(path, text, hasLogin ? 0o600 : 0o644);
}
