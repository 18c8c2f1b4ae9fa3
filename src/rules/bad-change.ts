// Does a commit still have a change that went wrong, or has something answered it? Machines and `promote` both ask here.
import type { BadChange } from '../contract/bad-change.js';

/** What the rules ask of a repository. */
export interface History {
  /** The commit's full name, if the repository has it. */
  find(name: string): Promise<string | undefined>;
  /** The first parent. */
  parentOf(commit: string): Promise<string | undefined>;
  /** Whether `commit` is `tip`, or comes before it. */
  contains(tip: string, commit: string): Promise<boolean>;
  /** The newest commit that both have. */
  mergeBase(one: string, other: string): Promise<string | undefined>;
  /** The files that differ. With no `from`, all that `to` has. */
  filesBetween(from: string | undefined, to: string): Promise<string[]>;
  /** The files that commits on top of `commit` have changed, up to `tip`. Merges do not count. */
  filesChangedOnTop(commit: string, tip: string): Promise<string[]>;
  /** The commits that `tip` has, and `since` lacks. */
  log(since: string, tip: string): Promise<{ commit: string; message: string }[]>;
}

const NOT_FOR_MACHINES = /(^|\/)(README|CHANGELOG|CONTRIBUTING|LICENSE)[^/]*$|\.md$|^\.(github\/|gitlab|gitignore$)/;
const SERVED_BY_PUPPET = /(^|\/)(files|templates)\//;

/** A README or a CI job cannot be what went wrong, so editing it again answers nothing. */
const isCode = (file: string): boolean => !NOT_FOR_MACHINES.test(file) || SERVED_BY_PUPPET.test(file);

interface Diff {
  from: string | undefined;
  files: string[];
}

/** A person who names a commit means what that one changed. Otherwise it may be anything that came with it. */
async function diffOf(commit: string, { base, namedOn }: BadChange, history: History): Promise<Diff> {
  const since = async (from: string | undefined): Promise<Diff> => ({
    from,
    files: (await history.filesBetween(from, commit)).filter(isCode),
  });
  const before = base ? await history.find(base) : undefined;
  if (before && !namedOn) return since(before);
  let own = await since(await history.parentOf(commit));
  // A cache with no history shows no parent.
  if (before && !own.from) return since(before);
  // One that changes no code stands for the last that did, if that was new to the machine. On a first run, all is new.
  const wasNew = async (each: string): Promise<boolean> =>
    before ? !(await history.contains(before, each)) : !namedOn;
  while (own.files.length === 0 && own.from && (await wasNew(own.from)))
    own = await since(await history.parentOf(own.from));
  return own;
}

/** Whether one of `files` is among `others`. */
function overlaps(files: readonly string[], others: readonly string[]): boolean {
  const known = new Set(others);
  return files.some((file) => known.has(file));
}

/** The commits that a message names in lines that match `start`. */
function commitsNamed(message: string, start: RegExp): string[] {
  const lines = message.split('\n').filter((line) => start.test(line));
  return lines.flatMap((line) => line.toLowerCase().match(/\b[0-9a-f]{7,64}\b/g) ?? []);
}

async function isNamedAsFixed(
  commit: string,
  { from, files }: Diff,
  asOf: string,
  tip: string,
  history: History,
): Promise<boolean> {
  const namedIn = (log: readonly { message: string }[]): string[] =>
    log.flatMap(({ message }) => commitsNamed(message, /^[\s*-]*Fixes\b/i));
  const later = await history.log(asOf, tip);
  const all = namedIn(later);
  if (all.length === 0) return false;
  // A commit that is reworded or rebased keeps its old lines, and those had not helped.
  const old = namedIn(await history.log(tip, asOf));
  const times = (names: string[], name: string): number => names.filter((each) => each === name).length;
  const named = all.filter((name) => times(all, name) > times(old, name));
  // A machine blames the last commit of a push, and a person may know better.
  const pushed = [commit, ...(from ? await history.log(from, commit) : []).map((each) => each.commit)];
  if (named.some((name) => pushed.some((each) => each.startsWith(name)))) return true;
  // After a rebase, the log has the change under a new name.
  for (const { commit: each } of later) {
    if (!named.some((name) => each.startsWith(name))) continue;
    const changed = await history.filesBetween(await history.parentOf(each), each);
    if (overlaps(files, changed) && !overlaps(files, await history.filesBetween(commit, each))) return true;
  }
  return false;
}

/** Whether `tip` has what `commit` changed. Only a revert takes that out: other edits of its files may leave it in. */
async function hasChangeOf(commit: string, tip: string, history: History): Promise<boolean> {
  if (!(await history.contains(tip, commit))) return false;
  const parent = await history.parentOf(commit);
  const files = (await history.filesBetween(parent, commit)).filter(isCode);
  if (parent && files.length > 0 && !overlaps(files, await history.filesBetween(parent, tip))) return false;
  const later = await history.log(commit, tip);
  const revertsOf = (target: string): string[] =>
    later
      .filter(({ message }) => commitsNamed(message, /^This reverts commit/).some((name) => target.startsWith(name)))
      .map((each) => each.commit);
  // A revert can be reverted in its turn.
  const stands = (target: string): boolean => !revertsOf(target).some(stands);
  return stands(commit);
}

/** Whether one of `files` is in `tip` as it never was from `commit` to `asOf`. Dropping or rewording those makes none. */
async function hasNewVersion(
  tip: string,
  files: string[],
  commit: string,
  asOf: string,
  history: History,
): Promise<boolean> {
  const onTop = asOf === commit ? [] : await history.log(commit, asOf);
  let differing = files;
  for (const known of new Set([asOf, commit, ...onTop.map((each) => each.commit)])) {
    const changed = new Set(await history.filesBetween(known, tip));
    differing = differing.filter((file) => changed.has(file));
    if (differing.length === 0) return false;
  }
  return true;
}

/** A tip that lacks the commit can have its change only if it has changed the same files since their lines parted. */
async function mayBeRewritten(tip: string, { from, files }: Diff, history: History): Promise<boolean> {
  // A cache with no history has no merge base.
  const fork = from && ((await history.mergeBase(tip, from)) ?? from);
  if (!fork) return false;
  return overlaps(files, [...(await history.filesBetween(fork, tip)), ...(await history.filesChangedOnTop(fork, tip))]);
}

/**
 * The files of a bad change, if `tip` has it and nothing has answered it. A later commit answers it by changing one of
 * them, as a revert does, or by naming it in a "Fixes:" line. Rewording or rebasing the commit answers nothing.
 */
export async function unansweredIn(tip: string, change: BadChange, history: History): Promise<string[] | undefined> {
  const commit = await history.find(change.commit);
  if (!commit) return undefined;
  const diff = await diffOf(commit, change, history);
  const { files } = diff;
  // What lay on top of the commit when a person named it had not answered it.
  const namedOn = change.namedOn && (await history.find(change.namedOn));
  const asOf = namedOn && (await hasChangeOf(commit, namedOn, history)) ? namedOn : commit;
  const hasCommit = await history.contains(tip, commit);
  if (hasCommit && (await history.contains(asOf, tip))) return files;
  if (!hasCommit && !(await mayBeRewritten(tip, diff, history))) return undefined;
  // With no code of its own, it stands for whatever code it came on.
  const isEdited =
    files.length === 0
      ? (await history.filesBetween(asOf, tip)).some(isCode)
      : overlaps(files, await history.filesChangedOnTop(asOf, tip)) ||
        (await hasNewVersion(tip, files, commit, asOf, history));
  return isEdited || (await isNamedAsFixed(commit, diff, asOf, tip, history)) ? undefined : files;
}

/** A commit, and the bad changes that it still has. */
export interface Finding {
  commit: string;
  /** Each has its `files`. */
  carries: BadChange[];
  /** Those that it is free of. One whose commit the repository lacks is in neither list. */
  lacks: BadChange[];
}

/** A commit that the repository lacks gets no finding. */
export async function carriersAmong(
  commits: readonly string[],
  changes: readonly BadChange[],
  history: History,
): Promise<Finding[]> {
  const known: BadChange[] = [];
  for (const change of changes) if (await history.find(change.commit)) known.push(change);
  const findings: Finding[] = [];
  for (const commit of commits) {
    if (!(await history.find(commit))) continue;
    const finding: Finding = { commit, carries: [], lacks: [] };
    for (const change of known) {
      const files = await unansweredIn(commit, change, history);
      if (files) finding.carries.push({ ...change, files });
      else finding.lacks.push(change);
    }
    findings.push(finding);
  }
  return findings;
}
