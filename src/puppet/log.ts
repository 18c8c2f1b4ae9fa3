import type { Change } from '../contract/run-record.js';
import type { Emit, EmitKind } from '../system/events.js';
import { clip } from '../system/text/text.js';
import type { Rewrite } from './repository-paths.js';

/** The level, and then the stage, classes and defined types around a resource, as in `Error: /Stage[main]/Nginx/`. */
const LEAD = /^\w+: (?:\/(?:[A-Z][\w:]*(?:\[[^\]]*\])?\/)+(?=[A-Z][\w:]*\[))?/;

/** `Service[nginx]/ensure: ensure changed 'stopped' to 'running'`. */
export function changeText({ resource, property, message }: Change): string {
  return `${resource}${property ? `/${property}` : ''}: ${message}`;
}

/** The first line of an entry of Puppet's log, spelt as `changeText` would if it is about a change. */
export function normalizeChangeLine(line: string): string {
  return line.replace(LEAD, '').replace(']: Could not evaluate: ', ']: ');
}

const LEVEL = /^(Emergency|Alert|Critical|Error|Warning|Notice|Info|Debug): /;
const ORDINARY = ['Notice', 'Info', 'Debug'];
const BACKTRACE = /\S:\d+:in [`']/;
/** These only say that the errors before them were the end. */
const FINAL_ERRORS = /^Error: (Failed to apply catalog: One or more resource dep|.*Language validation logged \d+ err)/;

const NO_STORECONFIGS = /^Warning: You cannot collect exported resources without storeconfigs/;

const ERRORS_KEPT = 20;
const MAX_TEXT_LENGTH = 2000;
const MAX_LINES_HELD = 1000;
const MILLISECONDS_HELD = 10_000;

interface LogOptions {
  /** For the places in the code that errors and warnings point to. */
  rewrite?: Rewrite;
  /** An error with this in its first line is left out. */
  mutes?: string;
  /** Keeps every error back until the end, for a plan, which lists the failures itself. */
  holdsAll?: boolean;
  /** Said once, in place of Puppet's warning for each export and collector that has no store. */
  whyNoExports?: string;
}

/**
 * Turns Puppet's lines into events, with each error once. Puppet logs most failures twice, and papply ends a run with
 * the one that stopped it. So an error that names no resource waits for what follows it. --debug shows what is left out.
 */
export class PuppetLog {
  /** The last errors, each with all its lines but those of a backtrace. */
  readonly errors: string[] = [];
  /** The start of what came before any entry of the log, or between its notices, such as a crash of Ruby's. */
  unlabelled = '';

  private held: string[][] = [];
  private linesHeld = 0;
  private saidNoExports = false;
  private timer?: NodeJS.Timeout;
  /** The first line of the current entry, and where its lines go. */
  private first = '';
  private route: EmitKind | string[] = 'output';

  constructor(
    private readonly emit: Emit,
    private readonly options: LogOptions = {},
  ) {}

  add(raw: string): void {
    const level = LEVEL.exec(raw)?.[1];
    const isOrdinary = level ? ORDINARY.includes(level) : this.route === 'output';
    const line = isOrdinary ? raw : (this.options.rewrite?.(raw) ?? raw);
    if (level) {
      this.route = level === 'Error' ? this.routeOfError(line) : this.routeOfOther(isOrdinary);
      if (NO_STORECONFIGS.test(line)) this.explainNoExports();
      this.first = line;
    }
    this.keep(line, level !== undefined);
    if (typeof this.route === 'string') this.emit(this.route, line);
    else if (this.route.push(line) && ++this.linesHeld > MAX_LINES_HELD) this.release();
  }

  /** Emits the errors that are left, but for those that are part of what the caller has `reported`. */
  end(reported: readonly string[] = []): void {
    this.drop((first) => reported.length > 0 && FINAL_ERRORS.test(first));
    this.dropRepeatedIn(reported);
    this.release();
  }

  private explainNoExports(): void {
    const { whyNoExports } = this.options;
    if (!whyNoExports) return;
    if (!this.saidNoExports) this.emit('warning', whyNoExports);
    this.saidNoExports = true;
    this.route = 'debug';
  }

  private routeOfOther(isOrdinary: boolean): EmitKind {
    if (!this.options.holdsAll) this.release();
    return isOrdinary ? 'output' : 'complaint';
  }

  private routeOfError(line: string): EmitKind | string[] {
    const { holdsAll, mutes } = this.options;
    const repeatsRefresh = line !== this.first && line === this.first.replace('Failed to call refresh: ', '');
    if (repeatsRefresh || (mutes && line.includes(mutes))) return 'debug';
    this.dropRepeatedIn([line]);
    if (line.startsWith('Error: /') && !holdsAll) return this.routeOfOther(false);
    if (!holdsAll) this.timer ??= setTimeout(() => this.release(), MILLISECONDS_HELD).unref();
    const lines: string[] = [];
    this.held.push(lines);
    return lines;
  }

  private keep(line: string, isFirst: boolean): void {
    const { errors } = this;
    const longer = (text: string): string => clip(`${text}\n${line}`, MAX_TEXT_LENGTH);
    if (!this.first.startsWith('Error: ')) {
      if (!isFirst && this.unlabelled.length < MAX_TEXT_LENGTH) this.unlabelled = longer(this.unlabelled);
    } else if (isFirst) {
      if (errors.push(clip(line.replace(LEVEL, ''), MAX_TEXT_LENGTH)) > ERRORS_KEPT) errors.shift();
    } else if (!BACKTRACE.test(line)) errors.push(longer(errors.pop() ?? ''));
  }

  private dropRepeatedIn(texts: readonly string[]): void {
    this.drop((first) => {
      const start = normalizeChangeLine(first).slice(0, MAX_TEXT_LENGTH / 2);
      return start !== '' && texts.some((text) => text.includes(start));
    });
  }

  /** An error with a backtrace stays, since someone asked for that. */
  private drop(isRepeat: (first: string) => boolean): void {
    this.held = this.held.filter((lines) => {
      if (!isRepeat(lines[0] ?? '') || lines.some((line) => BACKTRACE.test(line))) return true;
      for (const line of lines) this.emit('debug', line);
      return false;
    });
  }

  private release(): void {
    clearTimeout(this.timer);
    for (const line of this.held.flat()) this.emit('complaint', line);
    if (typeof this.route !== 'string') this.route = 'complaint';
    [this.held, this.linesHeld, this.timer] = [[], 0, undefined];
  }
}
