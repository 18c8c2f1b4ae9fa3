import { Command, Flags, type Interfaces } from '@oclif/core';
import { useProxy } from '../settings/proxy.js';
import { type Given, type Resolved, resolveSettings } from '../settings/resolve.js';
import { asFailure, type Failure } from '../system/failure.js';
import { showIgnoredErrors } from '../ui/plain-io.js';
import { print, printError, printJson } from '../ui/terminal.js';
import { wrapped } from '../ui/wrap.js';
import { normalise, ownWords } from './argv.js';
import { usageErrorFrom } from './usage-errors.js';

export const jsonFlag = { json: Flags.boolean({ summary: 'Print one JSON document on stdout', helpGroup: 'OUTPUT' }) };

/** What every command shares: parsing, settings, and one way to print a result or a failure. */
export abstract class PapplyCommand extends Command {
  /** Whether what follows `--` is for Puppet. Otherwise it is ordinary arguments. */
  protected readonly passesOn: boolean = false;
  protected passthrough: string[] = [];
  /** What --json prints beside the error, if the command fails. */
  protected resultSoFar: object = {};

  /** Read from the raw arguments, so that it also holds when they cannot be parsed. */
  protected has(flag: string): boolean {
    return ownWords(this.argv).includes(flag);
  }

  protected get json(): boolean {
    return this.has('--json');
  }

  protected override async init(): Promise<void> {
    await super.init();
    const { own, passthrough } = normalise(this.argv, this.ctor.flags ?? {}, this.commandName);
    showIgnoredErrors({ debug: own.includes('--debug') });
    this.passthrough = this.passesOn ? passthrough : [];
    this.argv = this.passesOn || passthrough.length === 0 ? own : [...own, '--', ...passthrough];
  }

  /** The settings, with whatever is wrong with the config file left to the caller. */
  protected resolve(flags: Given['flags'], more: Partial<Given> = {}): Resolved {
    const resolved = resolveSettings({ flags, passthrough: this.passthrough, ...more });
    showIgnoredErrors(resolved.settings);
    useProxy(resolved.settings);
    return resolved;
  }

  /** The same, for a command that cannot do with a bad config file. */
  protected resolveStrictly(flags: Given['flags']): Resolved {
    const resolved = this.resolve(flags);
    if (resolved.fileProblems[0]) throw resolved.fileProblems[0];
    return resolved;
  }

  /** Prints `value` with --json, and otherwise the text for people. */
  protected report(value: unknown, text: () => string): void {
    if (this.json) printJson(value);
    else print(text());
  }

  /** The same, where the text is sentences. */
  protected say(value: unknown, sentences: string): void {
    this.report(value, () => wrapped(sentences));
  }

  /** What --json prints when the command fails. */
  protected failureJson(failure: Failure): unknown {
    return { ...this.resultSoFar, exitCode: failure.exitCode, error: failure };
  }

  protected override async catch(error: Interfaces.CommandError): Promise<void> {
    const { flags = {}, args = {} } = this.ctor;
    const takesBranch = 'branch' in flags && Object.keys(args).length === 0;
    this.fail(usageErrorFrom(error, this.commandName, takesBranch) ?? asFailure(error, 'settings'));
  }

  protected fail(failure: Failure): void {
    printError(failure);
    if (this.has('--debug')) process.stderr.write(`${((failure.cause ?? failure) as Error).stack}\n`);
    if (this.json) printJson(this.failureJson(failure));
    process.exitCode = failure.exitCode;
  }

  /** As in `fleet run`. */
  protected get commandName(): string {
    return (this.id ?? '').replaceAll(':', ' ');
  }
}
