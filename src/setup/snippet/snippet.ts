import { usage } from '../../system/failure.js';
import { didYouMean } from '../../system/text/text.js';
import type { ScheduledCommand } from '../schedule/job.js';
import { SCHEDULES, type ScheduleKind } from '../schedule/kinds.js';
import { githubActions } from './ci/github.js';
import { gitlabCi } from './ci/gitlab.js';
import { cloudInit, kickstart } from './first-boot.js';
import { type Snippet, type SnippetInput, withoutSecrets } from './input.js';
import { mcollective } from './mcollective.js';
import { nginx } from './nginx.js';
import { terraform } from './terraform.js';

const ALL_OPTIONS = [
  'from',
  'program',
  'run',
  'schedule',
  'install',
  'package-source',
  'eyaml-key',
  'check-in-login',
  'max-runs',
  'max-wait',
] as const;

interface Kind {
  make(input: SnippetInput): Snippet | Promise<Snippet>;
  /** Which of the snippet command's own flags mean something to it. */
  takes: readonly (keyof SnippetInput['options'])[];
}

function scheduleText(kind: ScheduleKind, job: ScheduledCommand): Snippet {
  withoutSecrets([...job.program, ...job.flags, ...job.passthrough]);
  const { unit } = SCHEDULES[kind];
  const files = SCHEDULES[kind].files(job);
  const parts = files.map(({ path, content }) => `# ${path}\n${content}`);
  if (unit) parts.push(`# Then run: systemctl daemon-reload && systemctl enable --now ${unit}\n`);
  return { text: parts.join('\n'), files };
}

const KINDS: Record<string, Kind> = {
  'cloud-init': { make: cloudInit, takes: ALL_OPTIONS },
  kickstart: { make: kickstart, takes: ALL_OPTIONS },
  cron: { make: ({ job }) => scheduleText('cron', job), takes: ['program'] },
  systemd: { make: ({ job }) => scheduleText('systemd', job), takes: ['program'] },
  daemon: { make: ({ job }) => scheduleText('daemon', job), takes: ['program'] },
  mcollective: { make: mcollective, takes: ['program'] },
  terraform: { make: terraform, takes: ['program'] },
  nginx: { make: nginx, takes: [] },
  'gitlab-ci': { make: gitlabCi, takes: ['from', 'program'] },
  'github-actions': { make: githubActions, takes: ['from', 'program'] },
};

export const SNIPPET_KINDS: readonly string[] = Object.keys(KINDS);

export async function snippet(name: string | undefined, input: SnippetInput): Promise<Snippet> {
  const choices = `The kinds are ${SNIPPET_KINDS.join(', ')}.`;
  if (!name) throw usage('Which kind of snippet?', choices);
  const kind = Object.hasOwn(KINDS, name) ? KINDS[name] : undefined;
  if (!kind) throw usage(`There is no snippet "${name}".`, didYouMean(name, SNIPPET_KINDS) ?? choices);
  const stray = ALL_OPTIONS.find((option) => input.options[option] !== undefined && !kind.takes.includes(option));
  if (stray) {
    const others = SNIPPET_KINDS.filter((each) => KINDS[each]?.takes.includes(stray));
    throw usage(`--${stray} does not apply to the ${name} snippet.`, `It is for ${others.join(', ')}. Leave it out.`);
  }
  return kind.make(input);
}
