import { isAbsolute } from 'node:path';
import { Flags } from '@oclif/core';
import { jsonFlag, PapplyCommand } from '../cli/command.js';
import { durationFlag, eyamlKeyFlag, FLEET_KEYS, packageSourceFlag, settingFlags, textArg } from '../cli/flags.js';
import { passingRestraints } from '../settings/persist.js';
import { keysOfCommand, nameOf } from '../settings/schema.js';
import { asArguments, configFlags, givenIn, scheduleSplays } from '../settings/serialise.js';
import { ownProgram } from '../setup/schedule/job.js';
import { SCHEDULE_KINDS } from '../setup/schedule/kinds.js';
import { SNIPPET_KINDS, snippet } from '../setup/snippet/snippet.js';
import { usage } from '../system/failure.js';
import { plainIo } from '../ui/plain-io.js';

export default class Snippet extends PapplyCommand {
  static override summary = 'Print config for cloud-init, cron, nginx, CI and other tools';
  static override description =
    'A snippet for a new machine includes the settings from flags and from the config file. The other snippets include only the flags.';
  static override usage = 'snippet KIND [FLAGS] [-- PUPPET-ARGUMENTS]';
  static override examples = [
    'papply snippet cloud-init --repo git@git.example.com:puppet.git --from "https://example.com/papply.tar.gz#sha256=$SUM"',
    'papply snippet kickstart --config site.yaml --program /usr/bin/papply',
    'papply snippet cron --interval 15m',
    'papply snippet mcollective',
    'papply snippet nginx --check-in https://ops.example.com/check-ins/',
    'papply snippet nginx --check-in https://ops.example.com/check-ins/ --nodes papply-nodes',
    'papply snippet gitlab-ci --check-in https://ops.example.com/check-ins/ --from "https://example.com/papply.tar.gz#sha256=$SUM"',
    'papply snippet github-actions --check-in https://ops.example.com/check-ins/ --nodes papply-nodes --program /usr/bin/papply',
  ];
  static override args = { kind: textArg({ description: SNIPPET_KINDS.join(', ') }) };
  static override flags = {
    ...settingFlags(keysOfCommand('bootstrap')),
    ...jsonFlag,
    from: Flags.string({
      summary: "papply's tarball, for a new machine or a CI job",
      helpValue: 'URL#sha256=HEX',
    }),
    program: Flags.string({ summary: 'Where papply is on the target machine', helpValue: 'PATH' }),
    run: Flags.boolean({
      summary: 'Apply at once: the default for cloud-init, but not for kickstart',
      helpLabel: '--[no-]run',
      allowNo: true,
    }),
    install: Flags.boolean({
      summary: 'Whether bootstrap may install packages',
      helpLabel: '--[no-]install',
      allowNo: true,
    }),
    ...packageSourceFlag,
    ...eyamlKeyFlag,
    'check-in-login': Flags.string({
      summary: "Put the fleet's write-only login from this file into the snippet; needs --nodes",
      helpValue: 'FILE',
    }),
    'max-runs': Flags.integer({ summary: 'Make bootstrap stop after this many runs', helpValue: 'COUNT', min: 1 }),
    'max-wait': durationFlag({ summary: 'How long bootstrap waits for a lock, the network or a server' }),
    schedule: Flags.option({ summary: 'The schedule for a new machine', options: SCHEDULE_KINDS })(),
  };
  protected override readonly passesOn = true;

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Snippet);
    const { program } = flags;
    if (program !== undefined && !isAbsolute(program))
      throw usage(`--program: "${program}" is not an absolute path.`, 'Write it as /usr/bin/papply.');
    const resolved = this.resolve(flags);
    const { settings, layers, fileProblems, fileDenied } = resolved;
    // Anyone may make a snippet from flags, on a machine whose own config is closed to them.
    if (fileProblems[0] && !(fileDenied && configFlags(resolved).length === 0)) throw fileProblems[0];

    const { splay, ...typed } = givenIn(layers.flag, layers.variable);
    const own = asArguments(typed);
    const job = {
      program: program ? [program] : ownProgram(),
      flags: [...configFlags(resolved), ...own.flags],
      passthrough: own.passthrough,
      interval: settings.interval,
      splay: scheduleSplays(resolved),
      splaylimit: settings.splaylimit,
    };
    const { background, ...all } = givenIn(layers.flag, layers.variable, layers.file);
    const everything = asArguments(all);
    const { bootstraps, ...made } = await snippet(args.kind, {
      job,
      everything,
      settings,
      options: flags,
      io: plainIo,
      fleetSettings: FLEET_KEYS.map(nameOf),
    });
    const restraints = bootstraps ? passingRestraints(all) : [];
    if (restraints.length > 0) {
      const warning = `Only the first runs will have ${restraints.join(', ')}: bootstrap keeps one-off settings out of the config file.`;
      plainIo.emit('warning', warning);
    }
    this.report({ kind: args.kind, ...made }, () => made.text.trimEnd());
  }
}
