// The bundle holds other people's code, and their licences ask that the notices travel with it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

function noticeOf(dir) {
  const { name, version, license, licenses, author } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
  const terms = license ?? licenses?.map(({ type }) => type).join(', ');
  const texts = readdirSync(dir)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(dir, file), 'utf8').trim());
  if (texts.length === 0 && !terms) throw new Error(`${name} names no licence, so it cannot be bundled.`);
  const declared = `By ${author?.name ?? author ?? 'its authors'}. The package names its licence, and ships no text of it.`;
  return `${name} ${version}${terms ? ` (${terms})` : ''}\n\n${texts.join('\n\n') || declared}\n`;
}

/** The notices of every package that one of these source files belongs to. */
export function licencesOf(files) {
  const dirs = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...new Set([...dirs].map(noticeOf))].sort();
  return ['papply is bundled with these packages.\n', ...notices].join(`\n${'-'.repeat(79)}\n\n`);
}
