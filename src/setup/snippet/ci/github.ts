import { usage } from '../../../system/failure.js';
import type { Snippet, SnippetInput } from '../input.js';
import { type CiPlan, ciPlan, LOGIN } from './plan.js';
import {
  aboutFacts,
  aboutPuppet,
  block,
  diffScript,
  IMAGE,
  installScript,
  lines,
  MINUTES,
  NOTIFY_STATE,
  PACKAGES,
  promoteScript,
} from './scripts.js';

const FILE = '.github/workflows/papply.yml';

const expression = (text: string): string => `\${{ ${text} }}`;
const secret = (name: string): string => `          ${name}: ${expression(`secrets.${name}`)}`;

/** GitHub evaluates these in a script before the shell sees its quotes. */
function refuseExpressions({ tarball, program, store, diffFlags }: CiPlan): void {
  const bad = [tarball?.url, program, store, ...diffFlags].find((word) => word?.includes('${{'));
  if (bad) throw usage(`GitHub would take the "\${{" in ${bad} for an expression.`, 'Leave it out.');
}

function header(plan: CiPlan): string {
  const where = plan.hasList
    ? "Make it the repository's,\n#   since diff needs it too. So whoever can push a branch can read the store, and diff fails for a fork."
    : "Make it the environment's.";
  return lines(
    `# papply's jobs. Save this as ${FILE}. Made by "papply snippet github-actions".`,
    '#',
    '# papply-diff shows what a pull request does to each node, and fails if it breaks one. Its token can only read.',
    '# - Make it a required status check. Never start it from pull_request_target: it runs the code under review.',
    `# - ${aboutFacts(plan)}`,
    '#',
    '# papply-promote moves production to the tip of canary, once it has passed on the canaries. Each run looks once, so',
    '# a soak can be longer than a job may last. It passes while it waits, and fails if it is blocked or stuck.',
    '# - GitHub runs a schedule only from the default branch, so this file must be there.',
    '# - Make the environment papply-promote, and allow only the default branch to use it.',
    '# - Add a deploy key with write access, and let deploy keys bypass the ruleset that protects production.',
    "#   The workflow's own token cannot bypass that.",
    '#',
    '# Secrets:',
    "# - PROMOTE_KEY: that deploy key's private key. Make it the environment's.",
    plan.needsLogin && `# - ${LOGIN}: USER:PASSWORD of a reader of the store. ${where}`,
    "# - PAPPLY_NOTIFY, if you like: a webhook's URL, to be told of promotions. Make it the environment's.",
    '#',
    aboutPuppet(plan),
  );
}

/** git comes before the checkout, which would otherwise download the files with no history. */
function runner(plan: CiPlan, job: keyof typeof MINUTES): string {
  const install = installScript(plan, PACKAGES[job]);
  const trust = `# The runner's user owns the checkout, and the container's runs git.
git config --global --add safe.directory "$GITHUB_WORKSPACE"`;
  return lines(
    install ? `    runs-on: ubuntu-latest\n    container: ${IMAGE}` : '    runs-on: self-hosted',
    `    timeout-minutes: ${MINUTES[job]}`,
    '    steps:',
    install && `      - name: Install\n        run: ${block(lines(install, trust), 10)}`,
  );
}

// There is no workflow_dispatch: on a request's branch it would skip papply-diff, and a skipped check counts as passed.
export function githubActions(input: SnippetInput): Snippet {
  const plan = ciPlan('github-actions', input);
  refuseExpressions(plan);
  const cache = `path: ${NOTIFY_STATE}
          key: papply-notify-${expression('github.run_id')}-${expression('github.run_attempt')}`;
  const content = lines(
    `${header(plan)}

name: papply

on:
  pull_request:
    types: [opened, reopened, synchronize, edited] # an edit can change the target branch
  schedule:
    - cron: "17 * * * *"

permissions:
  contents: read

defaults:
  run:
    shell: bash`,
    plan.ca && `\nenv:\n  SITE_CA: ${block(plan.ca, 4)}`,
    `
jobs:
  papply-diff:
    if: github.event_name == 'pull_request'
    concurrency:
      group: papply-diff-${expression('github.event.pull_request.number')}
      cancel-in-progress: true
${runner(plan, 'diff')}
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # every branch, with its history
          submodules: recursive
      - name: Compare the catalogs`,
    plan.hasList && plan.needsLogin && `        env:\n${secret(LOGIN)}`,
    `        run: ${block(diffScript(plan, '-a "$GITHUB_STEP_SUMMARY"'), 10)}

  papply-promote:
    if: github.event_name == 'schedule'
    concurrency: papply-promote
    environment: papply-promote
${runner(plan, 'promote')}
      - uses: actions/checkout@v6
        with:
          ssh-key: ${expression('secrets.PROMOTE_KEY')}
      - uses: actions/cache/restore@v5
        with:
          ${cache}
          restore-keys: papply-notify-
      - name: Promote
        env:`,
    plan.needsLogin && secret(LOGIN),
    `${secret('PAPPLY_NOTIFY')}
        run: ${block(promoteScript(plan, '$GITHUB_WORKSPACE'), 10)}
      - if: always() && hashFiles('${NOTIFY_STATE}') != ''
        uses: actions/cache/save@v5
        with:
          ${cache}
`,
  );
  return { text: content, files: [{ path: FILE, content }] };
}
