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

const FILE = '.gitlab-ci.yml';
const REPORT = 'papply-diff.md';

/** The runner's checkout has the job token in its config. git's helper cannot read a variable that begins with PAPPLY_. */
const ENTER = `: "\${PROMOTE_TOKEN:?set this variable, and run the schedule on a protected branch.}"
git init -q "$work/repo"
cd "$work/repo"
git remote add origin "$CI_PROJECT_URL.git"
test -z "$CI_SERVER_TLS_CA_FILE" || git config http.sslCAInfo "$CI_SERVER_TLS_CA_FILE"
git config credential.helper ''
git config --add credential.helper '!f() { echo username=papply; echo "password=$PROMOTE_TOKEN"; }; f'`;

function header(plan: CiPlan): string {
  const who = plan.hasList
    ? 'It cannot be protected,\n#   since diff needs it too. So whoever can push a branch can read the store.'
    : 'Protect it, so that diff does not get it.';
  return lines(
    `# papply's jobs, for ${FILE}. Made by "papply snippet gitlab-ci".`,
    '#',
    '# papply-diff shows what a merge request does to each node, and fails if it breaks one. The job token is enough for git.',
    '# - Turn on "Pipelines must succeed" in the settings for merge requests.',
    "# - Your own jobs run in a merge request's pipeline only if their rules say so. If you list stages, keep test.",
    `# - ${aboutFacts(plan)}`,
    '#',
    '# papply-promote moves production to the tip of canary, once it has passed on the canaries. Each run looks once, so',
    '# a soak can be longer than a job may last. It passes while it waits, and fails if it is blocked or stuck.',
    '# - Add a pipeline schedule on a protected branch that has this file, such as "17 * * * *" on canary.',
    '# - Make an access token with the scope write_repository, and allow its user to push to production, without force.',
    '#   Do not let job tokens push instead: the code in a merge request could then push as whoever runs its pipeline.',
    '#',
    '# Masked variables, under Settings > CI/CD:',
    '# - PROMOTE_TOKEN: that token. Protect it, and limit it to the environment papply-promote.',
    plan.needsLogin && `# - ${LOGIN}: USER:PASSWORD of a reader of the store. ${who}`,
    "# - PAPPLY_NOTIFY, if you like: a webhook's URL, to be told of promotions. Protect it.",
    '#',
    aboutPuppet(plan),
  );
}

/** Another file's default before_script would run in these jobs, so each has its own. */
function runner(plan: CiPlan, job: keyof typeof MINUTES): string {
  const install = installScript(plan, PACKAGES[job]);
  return lines(
    install && `  image: ${IMAGE}`,
    `  timeout: ${MINUTES[job]}m`,
    install ? `  before_script:\n    - ${block(install, 6)}` : '  before_script: []',
  );
}

export function gitlabCi(input: SnippetInput): Snippet {
  const plan = ciPlan('gitlab-ci', input);
  const content = lines(
    header(plan),
    plan.ca && `\n.papply-ca:\n  variables:\n    SITE_CA: ${block(plan.ca, 6)}`,
    '\npapply-diff:',
    plan.ca && '  extends: .papply-ca',
    `  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    GIT_DEPTH: "0" # every branch, with its history
    GIT_SUBMODULE_STRATEGY: recursive
${runner(plan, 'diff')}
  script:
    - ${block(diffScript(plan, REPORT), 6)}
  artifacts:
    when: always
    expose_as: papply diff
    paths: [${REPORT}]

papply-promote:`,
    plan.ca && '  extends: .papply-ca',
    `  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: papply-promote
  environment:
    name: papply-promote
    action: access
  variables:
    GIT_STRATEGY: none
${runner(plan, 'promote')}
  script:
    - ${block(promoteScript(plan, '$CI_PROJECT_DIR', ENTER), 6)}
  cache:
    key: papply-notify
    when: always
    paths: [${NOTIFY_STATE}]
`,
  );
  return { text: content, files: [{ path: FILE, content }] };
}
