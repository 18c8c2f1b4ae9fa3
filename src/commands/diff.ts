import { devNull } from 'node:os';
import { resolve } from 'node:path';
import { Flags } from '@oclif/core';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { jobsFlag } from '../cli/compile-flags.js';
import { REPEATED, settingFlags, textArg } from '../cli/flags.js';
import { runOptions } from '../cli/run-options.js';
import { GIVE_A_STORE, storeFlags, storeQueryFrom, withUsualStore } from '../cli/store-flags.js';
import { factsInStore } from '../operator/nodes/facts.js';
import { diff, exitCodeOf } from '../operator/review/diff/diff.js';
import { withBlame } from '../operator/review/diff/gate.js';
import { savedNodes } from '../operator/review/saved-facts/read.js';
import { keysIn } from '../settings/schema.js';
import { asFailure, type Failure, isFromSignal, usage } from '../system/failure.js';
import { diffMarkdown, failureMarkdown } from '../ui/diff/markdown.js';
import { diffText } from '../ui/diff/text.js';
import { withProgress } from '../ui/progress.js';
import { print, printError } from '../ui/terminal.js';

export default class Diff extends PapplyCommand {
  static override summary = "Show how a change alters each node's catalog, before a merge";
  static override description =
    'It compiles both sides from saved facts, needs no root, and applies nothing. It exits 1 if a node is broken, or could not be compared.';
  static override usage = 'diff [BASE] [HEAD] --facts PATH|--from STORE [FLAGS] [-- PUPPET-ARGS]';
  static override examples = [
    'papply diff --facts nodes/',
    'papply diff main --from https://ops.example.com/check-ins/ --markdown',
    'papply diff v1.4 v1.5 --facts nodes/web1.json',
  ];
  static override args = {
    base: textArg({
      description: 'A branch, tag or commit (default: the merge base with the default branch)',
    }),
    head: textArg({ description: 'A branch, tag or commit (default: the working copy)' }),
  };
  static override flags = {
    ...storeFlags,
    from: { ...storeFlags.from, summary: "Take the accepted machines' facts from this store" },
    ...settingFlags([
      ...keysIn('repository'),
      ...([
        'enc',
        'nodes',
        'fact',
        'sshKey',
        'knownHosts',
        'caFile',
        'allowHttp',
        'confdir',
        'puppet',
        'debug',
      ] as const),
    ]),
    ...jsonFlag,
    config: Flags.string({ summary: 'Take settings from this config file (default: none)', helpValue: 'FILE' }),
    facts: Flags.string({
      summary: 'Saved facts: a file, a folder, or - for stdin',
      helpValue: 'FILE|DIR',
      ...REPEATED,
    }),
    'allow-broken': Flags.boolean({ summary: 'Allow nodes that already failed in the same way' }),
    markdown: Flags.boolean({ summary: "Print Markdown that fits a pull request's comment", exclusive: ['json'] }),
    'detailed-exitcodes': Flags.boolean({ summary: 'Exit 2 if there are differences' }),
    dir: Flags.string({ summary: 'The checkout (default: the one that you are in)', helpValue: 'PATH' }),
    environment: Flags.string({
      summary: "Compile in this environment (default: each node's own, or production)",
      helpValue: 'NAME',
    }),
    ...jobsFlag,
  };
  protected override readonly passesOn = true;
  protected override resultSoFar = { nodes: [] };

  async run(): Promise<void> {
    const { args, flags: typed } = await this.parse(Diff);
    const flags = withUsualStore(typed, typed.facts === undefined);
    const { dir = '.', facts = [], from, jobs } = flags;
    // The code is that of the checkout, so of all that is saved with a store, only the list's branch counts for it.
    const given = { ...typed, nodes: flags.nodes };
    if (facts.length === 0 && from === undefined) {
      throw usage(
        'Name the nodes to compile for, with --facts FILE, --facts DIR or --from STORE.',
        `${GIVE_A_STORE} With no store, collect them with "papply fleet facts --out nodes/", or on one machine with "papply facts".`,
      );
    }
    const resolved = this.resolveStrictly({ ...given, config: given.config ?? (process.env.PAPPLY_CONFIG || devNull) });
    const { settings } = resolved;
    const revisions = [args.base, args.head].filter((name) => name !== undefined);
    const options = {
      ...runOptions(resolved),
      dir: resolve(dir),
      revisions,
      allowBroken: flags['allow-broken'],
      jobs,
      list: { nodes: settings.nodes },
      environment: settings.asked?.environment,
    };
    const result = await withProgress({ json: true, debug: settings.debug }, async (io) => {
      const store = from === undefined ? undefined : factsInStore(await storeQueryFrom(from, [], flags), io.signal);
      return diff({ ...options, nodes: savedNodes(facts), store }, io);
    }).catch((error: unknown) => {
      const failure = asFailure(error, 'compile');
      throw isFromSignal(failure.exitCode) ? failure : withBlame(failure);
    });
    const exitCode = exitCodeOf(result, flags['detailed-exitcodes']);
    this.report({ ...result, exitCode }, () => (flags.markdown ? diffMarkdown(result) : diffText(result)));
    if (result.error && (this.json || flags.markdown)) printError(result.error);
    process.exitCode = exitCode;
  }

  /** A job posts the comment however it ended, and an empty one would read as no news. */
  protected override fail(failure: Failure): void {
    super.fail(failure);
    if (this.has('--markdown') && !this.json) print(failureMarkdown(failure));
  }
}
