import type { ReadRecord } from '../../contract/run-record.js';
import type { Status } from '../../contract/status.js';
import { EXIT, Failure } from '../../system/failure.js';

/** Whether the host has papply 1.0.0, whose status says less. */
export function isFirstRelease({ lastSeen }: Status): boolean {
  return lastSeen === undefined;
}

/** Throws if the record is that of a host which does not know `--dir`. Its own words would suggest another flag. */
export function refuseTooOld(record: ReadRecord): ReadRecord {
  if (record.exitCode !== EXIT.usage || !record.error?.message.endsWith('has no flag --dir.')) return record;
  throw new Failure('settings', 'Its papply is too old to be sent a folder.', {
    hint: 'Upgrade papply on it, or push the change and use --branch.',
  });
}
