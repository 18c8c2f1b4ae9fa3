import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { keyNamed, keysOfCommand } from '../../settings/schema.js';
import { orUndefined } from '../../system/best-effort.js';
import { usage } from '../../system/failure.js';
import { isExecutable } from '../../system/process/environment.js';
import { ownEntryPoint } from '../../system/process/self.js';
import { clip } from '../../system/text/text.js';

/** Links that stay in place when papply is upgraded. */
const LINKS = ['/usr/bin/papply', '/usr/local/bin/papply'];

const leadsTo = (link: string, file: string): boolean =>
  orUndefined(() => realpathSync(link) === realpathSync(file)) ?? false;

/** The words that start this papply from cron or systemd, whose PATH may hold neither it nor its Node. */
export function ownProgram(): string[] {
  const entry = ownEntryPoint();
  const launcher = join(dirname(entry), 'papply');
  const selfContained = isExecutable(launcher);
  if (!selfContained && !leadsTo('/usr/bin/node', process.execPath)) return [process.execPath, entry];
  const file = selfContained ? launcher : entry;
  return [LINKS.find((link) => leadsTo(link, file)) ?? file];
}

/** Flags, and the `--` with what follows it, which must come last. */
export interface CommandArguments {
  flags: string[];
  passthrough: string[];
}

/** What a schedule starts, and how often. Times are seconds. */
export interface ScheduledCommand extends CommandArguments {
  /** The words that start papply. */
  program: string[];
  interval: number;
  splay: boolean;
  splaylimit?: number;
}

export interface ScheduleFile {
  path: string;
  content: string;
}

/** Refuses a line break: in each of these formats, it would end the value and begin a new instruction. */
export function onOneLine(words: readonly string[]): readonly string[] {
  const bad = words.find((word) => /[\p{Cc}\p{Zl}\p{Zp}]/u.test(word));
  if (bad === undefined) return words;
  throw usage(
    `${clip(JSON.stringify(bad), 200)} holds a line break or another control character.`,
    "Leave it out here, and put it in the machine's config file.",
  );
}

/** The name in `--name=value`, `--name` or `--no-name`. With a value, "no-" is part of it, as in `--no-proxy=host`. */
export function settingOf(flag: string): string {
  return flag.replace(flag.includes('=') ? /^--|=.*/gs : /^--(no-)?/, '');
}

/** `papply COMMAND` with `usual`, and then the job's flags, which may overrule those. */
export function commandLine(
  job: Pick<ScheduledCommand, 'program' | keyof CommandArguments>,
  command: string,
  ...usual: string[]
): readonly string[] {
  // A line with a setting that the command has no flag for would fail every time, where nobody looks.
  const unknown = job.flags.map(settingOf).find((name) => {
    const key = keyNamed(name);
    return key && !keysOfCommand(command).includes(key);
  });
  if (unknown) throw usage(`This starts "papply ${command}", which has no flag --${unknown}.`, 'Leave it out.');
  return onOneLine([...job.program, command, ...new Set([...usual, ...job.flags]), ...job.passthrough]);
}

/** A schedule's no-op or tagged runs are the machine's usual ones, so monitoring must go by them. */
export function scheduledRun(job: ScheduledCommand, ...usual: string[]): readonly string[] {
  const restrained = [...job.flags, ...job.passthrough].some((word) => /^--(noop|tags|skip-tags)\b/.test(word));
  return commandLine(job, 'run', ...usual, ...(restrained ? ['--scheduled'] : []));
}
