import { Flags, type Interfaces } from '@oclif/core';
import type { HoldLength } from '../contract/hold.js';
import { usage } from '../system/failure.js';
import { parseDate, type TypedDate } from '../system/time/date.js';
import { formatDuration } from '../system/time/duration.js';
import { plainIo } from '../ui/plain-io.js';
import { durationFlag } from './flags.js';

const dateFlag = Flags.custom<TypedDate>({ helpValue: 'DATE', parse: async (text) => parseDate(text) });

/** --for and --until. `ending` says what happens then, as in "End the pin". */
export function termFlags(ending: string): {
  for: Interfaces.OptionFlag<number | undefined>;
  until: Interfaces.OptionFlag<TypedDate | undefined>;
} {
  return {
    for: durationFlag({ summary: `${ending} after this long` }),
    until: dateFlag({ summary: `${ending} at a date such as 2027-01-04, or "2027-01-04 09:00 Europe/Berlin"` }),
  };
}

/** How long the hold is to last. A date is echoed, since its hour and zone may have been left out. */
export function termFrom({ for: seconds, until }: { for?: number; until?: TypedDate }): HoldLength {
  if (!until) return seconds;
  if (seconds !== undefined) throw usage('--for and --until both say when it ends.', 'Give one of the two.');
  const left = (until.date.getTime() - Date.now()) / 1000;
  if (left <= 0)
    throw usage(
      `--until: ${until.reading} is in the past.`,
      'Give a later time. A date alone means the start of that day.',
    );
  plainIo.emit('notice', `--until means ${until.reading}, in ${formatDuration(left, 2)}.`);
  return until.date;
}
