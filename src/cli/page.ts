import { Flags, type Interfaces } from '@oclif/core';
import type { Machine } from '../operator/fleet/status/machine.js';
import { readPromotion } from '../store/promotion-file.js';
import { plural } from '../system/text/text.js';
import type { PageFacts } from '../ui/page/page.js';
import { isTerminal, print } from '../ui/terminal.js';
import { durationFlag, REPEATED } from './flags.js';
import { checkOutputFile, writeOutputFile } from './output-file.js';

const STALE_AFTER = 20 * 60;

export const pageFlags = {
  html: Flags.string({ summary: 'Write a web page of the whole fleet to this file', helpValue: 'FILE' }),
  'html-stale': durationFlag({
    summary: 'Make the --html page show a warning once it is this old (default: 20m)',
    dependsOn: ['html'],
  }),
  promotion: Flags.string({
    summary: 'Show promotions on the --html page, from this file of "promote --status-file"',
    helpValue: 'FILE',
    ...REPEATED,
    dependsOn: ['html'],
  }),
};

/** For before the fleet is asked, which can take minutes. */
export function checkPagePath(file: string): void {
  checkOutputFile('--html', file, '/var/www/html/fleet.html');
}

export async function writePage(
  file: string,
  machines: readonly Machine[],
  facts: Pick<PageFacts, 'source' | 'filters' | 'madeAt' | 'unchecked'>,
  { 'html-stale': staleAfter = STALE_AFTER, promotion = [] }: Interfaces.InferredFlags<typeof pageFlags>,
): Promise<void> {
  const { fleetPage } = await import('../ui/page/page.js');
  const page = fleetPage(machines, { ...facts, staleAfter, promotions: [...new Set(promotion)].map(readPromotion) });
  writeOutputFile(file, page);
}

/** Only to a person, so that cron has nothing to mail. */
export function announcePage(file: string, machines: readonly Machine[]): void {
  if (isTerminal(process.stdout)) print(`Wrote ${file}, with ${plural(machines.length, 'machine')}.`);
}
