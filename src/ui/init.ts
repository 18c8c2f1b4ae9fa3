import type { Initialised } from '../setup/init/init.js';
import type { NextStep } from '../setup/init/next.js';
import { manualPage } from '../system/process/self.js';
import { plural } from '../system/text/text.js';
import { foldedCommand, indented, wrapped } from './wrap.js';

function createdText(dir: string, { created, kept }: Initialised): string {
  if (created.length === 0) return wrapped(`Nothing was added to ${dir}.`);
  const names = new Set(created.map((path) => path.replace(/(^|\/)papply\/.*/, '$1papply/')));
  const beside = kept.length > 0 ? `, and kept ${kept.length}` : '';
  return `${wrapped(`Wrote ${plural(created.length, 'file')} in ${dir}${beside}:`)}\n${indented([...names].join('\n'))}`;
}

export function initText(dir: string, result: Initialised, next: readonly NextStep[]): string {
  const byHand = result.byHand.map((step) => `- ${indented(step).trimStart()}`);
  return [
    createdText(dir === '.' ? 'this folder' : dir, result),
    result.existing && 'Your machines get the same catalogs as before.',
    byHand.length > 0 && `To do by hand:\n${byHand.join('\n')}`,
    ...next.map(({ about, commands }) => `${about}:\n${commands.map(foldedCommand).join('\n')}`),
    `The tutorial covers the ops host, canaries and alerts:\n  ${manualPage('tutorial.md')}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
