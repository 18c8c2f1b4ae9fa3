import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import { INSTALLATION_ID_LENGTH, type Installation } from '../contract/check-in.js';
import { uptime } from '../contract/run-record.js';
import { orUndefined } from '../system/best-effort.js';
import { tryRead } from '../system/files/files.js';
import { keyOf } from '../system/hash.js';
import { tryReadJson, writeJson } from '../system/text/json.js';
import { timeIn } from '../system/time/duration.js';
import { secondsBetween, uptimeNow } from '../system/time/uptime.js';
import type { Paths } from './paths.js';

/** A clone of an image has the same state directory, but not these. */
const MACHINE_IDS = ['/etc/machine-id', '/sys/class/dmi/id/product_uuid'];

/** `age` is the seconds that the installation `id` had lived at `uptime`. */
const saved = z.object({
  seed: z.string(),
  id: z.string(),
  age: z.number(),
  uptime,
});
type Saved = z.infer<typeof saved>;

/** A new certname makes a new installation, or a machine that takes over a name would seem to have shared it. */
function asOfNow(before: Saved | undefined, certname: string): Saved {
  const seed = before?.seed ?? randomUUID();
  const machine = MACHINE_IDS.map((file) => tryRead(file)?.trim());
  const id = keyOf(seed, certname, machine).slice(0, INSTALLATION_ID_LENGTH);
  const now = uptimeNow();
  return { seed, id, uptime: now, age: before?.id === id ? before.age + secondsBetween(before.uptime, now) : 0 };
}

/** A first boot often has a wrong clock, so the start is counted back from now. */
const described = ({ id, age }: Saved): Installation => ({ id, since: timeIn(-age) });

/** Undefined until the first check-in. It writes nothing. */
export function readInstallation(paths: Paths, certname: string): Installation | undefined {
  const before = tryReadJson(paths.installation, saved);
  return before && described(asOfNow(before, certname));
}

/** This installation, which begins with the first call. Its age is saved each time, since a reboot ends the kernel's count. */
export function noteInstallation(paths: Paths, certname: string): Installation | undefined {
  const now = asOfNow(tryReadJson(paths.installation, saved), certname);
  orUndefined(() => writeJson(paths.installation, now));
  // A seed that could not be saved is not used, or each check-in would leave one more file in the store.
  return readInstallation(paths, certname);
}
