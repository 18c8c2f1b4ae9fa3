// The reference's limits. A row is what is limited, how to word the limit, and the constants that the wording is given.
import { readConstants } from './constants.mjs';
import { table } from './table.mjs';

function count(number) {
  if (!Number.isFinite(number)) throw new Error(`A limit is ${number}. See whether its constant has changed shape.`);
  return number.toLocaleString('en');
}

/** In the largest unit that divides it. */
const inUnits = (units) => (amount) => {
  const [unit, size] = units.find(([, each]) => amount % each === 0) ?? units.at(-1);
  return `${count(amount / size)} ${unit}`;
};
const bytes = inUnits(Object.entries({ GB: 2 ** 30, MB: 2 ** 20, kB: 2 ** 10, bytes: 1 }));
const roughBytes = inUnits(Object.entries({ MB: 1e6, kB: 1e3, bytes: 1 }));
const time = inUnits(Object.entries({ d: 86_400, h: 3600, min: 60, s: 1 }));
const megabytes = (number) => `${count(number)} MB`;

const VERSIONS = [
  ['Puppet or OpenVox', count, 'OLDEST_PUPPET in puppet/version.ts'],
  ['git', (git) => git.papply, 'OLDEST in code/git/git.ts'],
  ['git, for SHA-256 repositories', (git) => git['SHA-256 repositories'], 'OLDEST in code/git/git.ts'],
  ['git, for SSH signatures', (git) => git['SSH signatures'], 'OLDEST in code/git/git.ts'],
];

const SIZES = [
  ['a config file', bytes, 'MAX_CONFIG_BYTES in settings/file.ts'],
  ['a key or other credential', bytes, 'MAX_CREDENTIAL_BYTES in code/credentials/load.ts'],
  ['a secret', (kilobytes) => `${count(kilobytes)} kB`, 'MAX_SECRET_KB in node-list/value.ts'],
  [
    'the node list',
    (most) =>
      `${count(most.machines)} machines, ${count(most.groups)} groups, ${count(most.files)} files of ${count(most.fileKilobytes)} kB each, and ${megabytes(most.megabytes)} in all`,
    'LIST_LIMITS in node-list/branch.ts',
  ],
  ["a classifier's answer", (limit) => megabytes(limit.megabytes), 'LIMIT in code/classify/ask.ts'],
  ['a file of saved facts', megabytes, 'MAX_MEGABYTES in operator/review/saved-facts/document.ts'],
  ['the nesting of facts', (levels) => `${count(levels)} levels`, 'MAX_FACT_LEVELS in contract/node.ts'],
  ['the nesting of YAML', (levels) => `${count(levels)} levels`, 'MAX_DEPTH in system/text/yaml.ts'],
  ["what YAML's aliases stand for", (values) => `${count(values)} values`, 'MAX_VALUES in system/text/yaml.ts'],
  ["a branch's or tag's name", (most) => `${bytes(most)} between slashes`, 'MAX_REF_PART_LENGTH in code/git/refs.ts'],
  [
    "an environment's name",
    (most) => `${count(most)} characters; for a longer branch, map a name under \`environments\``,
    'MAX_NAME_LENGTH in system/files/files.ts',
  ],
  [
    'a folder',
    (files, size, packed) => `${count(files)} files and ${bytes(size)}; ${megabytes(packed)} when packed for a host`,
    'MAX_FILES in code/source/folder-files.ts',
    'MAX_BYTES in code/source/folder-files.ts',
    'MAX_MEGABYTES in code/source/archive.ts',
  ],
  [
    'a host list',
    (hosts, size) => `${count(hosts)} hosts, and ${megabytes(size)}`,
    'MAX_HOSTS in operator/fleet/hosts/ranges.ts',
    'MAX_MEGABYTES in operator/fleet/hosts/inventory.ts',
  ],
  ["a host's answer over SSH", megabytes, 'MAX_MEGABYTES in operator/fleet/ssh/connection.ts'],
  [
    'a store',
    (most, size) => `${count(most)} check-ins, of ${count(size)} kB each`,
    'MAX_CHECK_INS in store/check-ins.ts',
    'MAX_CHECK_IN_KB in contract/check-in.ts',
  ],
  ['the facts in `check-in-facts`', (most) => `${count(most)} kB in all`, 'MAX_CHOSEN_FACTS_KB in contract/status.ts'],
  [
    'one post to a webhook',
    (text, events) => `${count(text)} characters of text, and ${count(events)} kB of events`,
    'MAX_TEXT in operator/notify/message.ts',
    'MAX_EVENTS_KB in operator/notify/message.ts',
  ],
  ["a machine's facts in a store", (most) => `${count(most)} kB`, 'MAX_FACTS_KB in contract/node.ts'],
  ["a machine's exports and classes", (most) => `${count(most)} kB`, 'MAX_ENTRY_KB in node-list/exports/entry.ts'],
  [
    'one certname in a store',
    ({ read }) => `the last installation to check in, and the ${count(read)} before it`,
    'OTHER_INSTALLATIONS in store/one-name.ts',
  ],
  [
    'free space for the state',
    ([least, comfortable], inodes) =>
      `\`doctor\` warns below ${megabytes(comfortable)}, and fails below ${megabytes(least)} or ${count(inodes)} inodes`,
    'ON_DISK in setup/doctor/space.ts',
    'MIN_INODES in setup/doctor/space.ts',
  ],
];

const TIMES = [
  [
    'downloading a credential',
    (most) => `${time(most)}, or \`fetch-timeout\` if that is shorter`,
    'DOWNLOAD_SECONDS in code/credentials/load.ts',
  ],
  ["honouring a server's `Retry-After`", time, 'MAX_RETRY_AFTER in system/web/http.ts'],
  ['a classifier', (limit) => time(limit.seconds), 'LIMIT in code/classify/ask.ts'],
  [
    'r10k, which is silent while it clones',
    (times) => `${count(times)} times \`fetch-timeout\` with no output`,
    'IDLE_TIMEOUT_FACTOR in code/release/r10k.ts',
  ],
  [
    'a health check that hangs',
    (least) => `\`health-wait\`, but at least ${time(least)}`,
    'MIN_SECONDS in agent/health/checks.ts',
  ],
  ['the current resource, when a run is stopped', time, 'SECONDS_TO_FINISH in puppet/graceful-stop.ts'],
  ['posting a report', time, 'SECONDS in puppet/send-report.ts'],
  ['a post to a webhook', time, 'POST_SECONDS in operator/notify/webhook.ts'],
  ['sending a check-in', time, 'STORE_SECONDS in store/store.ts'],
  [
    'reading damaged check-ins again',
    ({ pauses, seconds }) => `${count(pauses.length)} more tries, within ${time(seconds)} for the whole store`,
    'RETRY in store/check-ins.ts',
  ],
  [
    'the node list, for `fleet status` and `fleet history`',
    time,
    'LIST_SECONDS in operator/fleet/status/list-lookup.ts',
  ],
  [
    'between the check-ins of polls with no news',
    (most) => `${time(most)}, or half of \`interval\` if that is shorter`,
    'MAX_QUIET_SECONDS in agent/check-in/check-in.ts',
  ],
  ["cron's boot run, waiting for the servers", time, 'SECONDS_FOR_NETWORK in setup/bootstrap/first-runs.ts'],
  ['an outage, before Nagios calls it CRITICAL', time, 'OUTAGE_GRACE in rules/machine-state.ts'],
  [
    'a gap between runs that [puts the clock in doubt](runs.md#a-wrong-clock)',
    (days) => time(days * 86_400),
    'LEAP_DAYS in state/clock.ts',
  ],
  ['a pin with no expiry, before Nagios warns', time, 'FORGOTTEN_PIN in rules/machine-state.ts'],
  ["a certificate's time left, when `doctor` warns", time, 'EXPIRY_WARNING in setup/doctor/credentials.ts'],
  ['compiling one node for `diff`, `lookup` or `why`', time, 'SECONDS in puppet/compile/compiler.ts'],
  [
    'connecting to a host',
    (most) => `${time(most)}, or the SSH config's \`ConnectTimeout\``,
    'CONNECT_SECONDS in operator/fleet/ssh/route.ts',
  ],
  [
    'reconnecting to a host during its run',
    (most) => `${time(most)}, or \`--connect-wait\` if that is longer`,
    'RECONNECT_SECONDS in operator/fleet/session.ts',
  ],
  ['a promotion beyond its soak, before it is stuck', time, 'PATIENCE in rules/promotion.ts'],
  [
    "a tip's age, before a machine with another address that lacks it is stuck",
    time,
    'MAX_MIRROR_LAG in rules/promotion.ts',
  ],
  ['pushes that overtake one another, before it is stuck', count, 'TRIED_KEPT in rules/evidence.ts'],
  ['an outage during `promote --wait`', time, 'MAX_OUTAGE_SECONDS in operator/promote/promote.ts'],
];

const KEPT = [
  [
    'releases',
    (most) => `the last ${count(most)} that were applied, and [a few others](formats.md#varlibpapply)`,
    'RELEASES_KEPT in state/ledger/ledger.ts',
  ],
  [
    'rejections',
    (most) => `the last ${count(most)}, of all branches`,
    'REJECTIONS_KEPT in state/ledger/bad-changes.ts',
  ],
  [
    'failed refreshes',
    (most) => `those of the last ${count(most)} runs that had any`,
    'FAILED_REFRESHES_KEPT in state/ledger/bad-changes.ts',
  ],
  [
    'runs',
    (keep) =>
      `the last ${count(keep.runs)}, and for ${count(keep.eventfulDays)} days those that changed or failed, within ${bytes(keep.bytes)}`,
    'KEEP in state/history/save.ts',
  ],
  [
    'anything that is deleted for its age',
    (runs) =>
      `until it was that old at each of the last ${count(runs)} runs, [in case the clock is wrong](runs.md#a-wrong-clock)`,
    'AGREEING_RUNS in state/clock.ts',
  ],
  [
    'skipped, busy and disabled attempts',
    (keep) => `the last ${count(keep.attempts)}`,
    'KEEP in state/history/save.ts',
  ],
  ['events', (least) => `at least the last ${count(least)}`, 'KEPT_EVENTS in state/history/events.ts'],
  ["a run's log", (most) => `its first and last ${count(most)} characters`, 'EACH_END in state/history/log.ts'],
  [
    'unused objects in a git cache',
    (share, size, packs) =>
      `until it is over both ${count(share * 100)}% of the cache and ${bytes(size)}, or there are ${count(packs)} packs`,
    'WASTE_SHARE in code/git/repack.ts',
    'WASTE_BYTES in code/git/repack.ts',
    'MAX_PACKS in code/git/repack.ts',
  ],
  [
    "r10k's cache",
    (days) => `what was used in the last ${count(days)} days`,
    'UNUSED_CACHE_DAYS in code/release/r10k-cache.ts',
  ],
  [
    "Ruby's bytecode, parsed manifests and the spare checkout",
    (least) => `while the disk has ${megabytes(least)} free`,
    'MIN_FREE_MB in system/files/room.ts',
  ],
];

const LISTED = [
  [
    'a run record or a plan',
    (most, triggers) =>
      `${count(most)} changes and as many refreshes, failures first; ${count(triggers)} triggers for each refresh`,
    'MAX_LISTED in contract/run-record.ts',
    'TRIGGERS_LISTED in puppet/ruby/optional/refreshes.rb',
  ],
  [
    "a plan's diffs",
    (each, all, added) =>
      `${roughBytes(each)} each, and about ${roughBytes(all)} in all, of which ${roughBytes(added)} can be new files`,
    'BYTES_EACH in puppet/ruby/optional/new-files.rb',
    'PAPPLY_DIFF_BYTES in puppet/ruby/lib/puppet/reports/papply.rb',
    'BYTES_IN_ALL in puppet/ruby/optional/new-files.rb',
  ],
  ['`diff --markdown`', roughBytes, 'COMMENT_BYTES in ui/diff/markdown.ts'],
  [
    'a check-in',
    (recent, events, changes) =>
      `${bytes(recent.bytes)} of runs, ${count(events)} events, and ${count(changes)} changes in each run record`,
    'RECENT in agent/check-in/content.ts',
    'MAX_EVENTS in agent/check-in/content.ts',
    'MAX_CHANGES in agent/check-in/content.ts',
  ],
  ['a run in a check-in or `fleet history`', (most) => `${count(most)} resources`, 'MAX_NAMES in rules/run-summary.ts'],
  [
    'a row of the fleet page',
    ({ each, inAll, least }, names, facts) =>
      `${count(facts)} facts, and ${count(each)} runs of ${count(names)} resources; above ${count(inAll / each)} machines fewer runs, down to ${count(least)}`,
    'RECENT_RUNS in operator/fleet/status/machine.ts',
    'MAX_RESOURCES in ui/page/rows.ts',
    'MAX_FACTS in ui/page/rows.ts',
  ],
];

const TABLES = [
  { title: 'Oldest versions', columns: ['program', 'oldest'], rows: VERSIONS },
  { title: 'Size limits', columns: ['what', 'limit'], rows: SIZES },
  { title: 'Time limits', columns: ['what', 'limit'], rows: TIMES },
  { title: 'What is kept', columns: ['on each machine', 'kept'], rows: KEPT },
  { title: 'What output leaves out', columns: ['what', 'has at most'], rows: LISTED },
];

export async function limitsSections() {
  const values = await readConstants(TABLES.flatMap(({ rows }) => rows.flatMap((row) => row.slice(2))));
  const worded = ([what, words, ...constants]) => [what, words(...constants.map((each) => values.get(each)))];
  return TABLES.map(({ title, columns, rows }) => `### ${title}\n\n${table(columns, rows.map(worded))}`);
}
