import { shellJoin } from '../../system/process/shell.js';
import { settingOf } from '../schedule/job.js';
import { type Snippet, type SnippetInput, withoutSecrets } from './input.js';

/** A quoted string in which Terraform interpolates nothing. */
function hclString(text: string): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `"${text
    .replace(/["\\]/g, '\\$&')
    .replace(/\p{Cc}/gu, escaped)
    .replace(/[$%](?=[$%]*\{)/g, escaped)}"`;
}

export function terraform({ job, options, fleetSettings }: SnippetInput): Snippet {
  const isPassedOn = (flag: string): boolean => fleetSettings.includes(settingOf(flag));
  const command = shellJoin([
    options.program ?? 'papply',
    'fleet',
    'run',
    ...withoutSecrets(job.flags.filter(isPassedOn)),
  ]);
  const others = new Set(job.flags.filter((flag) => !isPassedOn(flag)).map(settingOf));
  if (job.passthrough.length > 0) others.add('puppet-args');
  const note =
    others.size > 0 ? `# Left out, since each machine has them in its config file: ${[...others].join(', ')}\n` : '';

  const text = `# Runs papply on each new machine, and on all of them when their parameters change.
# A failed Puppet run or health check fails the apply, and the next apply tries again. So does a
# machine that holds the commit back. To apply outside its window, add --ignore-window to papply_run.
#
# Define these two locals, from your own resources:
#   papply_machines    a map of name to { id, address }
#   papply_parameters  what the classifier tells the machines: any value that changes when that does
#
# A new machine gets a default role, and the classifier assigns the final one. Derive both locals from
# the resources that register the machines with the classifier, so that Terraform does that first.

${note}locals {
  papply_run = ${hclString(command)}
}

resource "terraform_data" "papply_new" {
  for_each         = local.papply_machines
  triggers_replace = each.value.id

  provisioner "local-exec" {
    command     = "\${local.papply_run} --connect-wait 10m --accept-new-host-keys --machine-id=\\"$ID\\" -- \\"$HOST\\""
    environment = { HOST = each.value.address, ID = each.value.id }
  }
}

resource "terraform_data" "papply_all" {
  count            = length(local.papply_machines) > 0 ? 1 : 0
  triggers_replace = local.papply_parameters
  depends_on       = [terraform_data.papply_new]

  provisioner "local-exec" {
    command     = "printf %s \\"$HOSTS\\" | \${local.papply_run} --canary 1 --max-parallel 2 --hosts -"
    environment = { HOSTS = jsonencode([for machine in local.papply_machines : machine.address]) }
  }
}
`;
  return { text };
}
