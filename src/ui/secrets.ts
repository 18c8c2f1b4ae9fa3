import type { ExposedSecret } from '../operator/secrets/exposed.js';
import type { FoundSecret } from '../operator/secrets/find.js';
import type { Problem } from '../operator/secrets/values.js';
import { oneLine, plural, someOf } from '../system/text/text.js';
import { table, titleRow } from './table.js';
import { wrapped } from './wrap.js';

const PROBLEMS: Record<Problem, string> = {
  damaged: 'damaged',
  'unknown-group': 'no such group',
  'unknown-key': 'no such key',
};
const HOW_TO_CHANGE = 'Change each where it is used, and store the new value: papply secret set KEY';
const ELSEWHERE = "Older commits, submodules and the Puppetfile's modules were not searched.";

const asCells = (row: readonly (string | null)[]): string[] => row.map((cell) => oneLine(cell ?? '-'));

export function secretsText(secrets: readonly FoundSecret[], opened: boolean): string {
  if (secrets.length === 0) return wrapped('There is no secret. To add one: papply secret set KEY --group NAME');
  const rows = secrets.map(({ key, file, group, exposed, problem }) =>
    asCells([key, group, problem ? PROBLEMS[problem] : exposed ? 'exposed' : opened ? 'ok' : '-', file]),
  );
  const exposed = secrets.filter((each) => each.exposed).length;
  const broken = secrets.filter(({ problem }) => problem).length;
  const summary = [
    `${plural(secrets.length, 'secret')}.${opened ? '' : " With no admin's key, none was decrypted to check it."}`,
    exposed > 0 && `${exposed} can be read by a machine or an admin that was removed.\n${HOW_TO_CHANGE}`,
    broken > 0 && `${broken} cannot be decrypted with this node list. Restore each from git, or set it again.`,
  ];
  const titles = titleRow(['SECRET', 'GROUP', 'STATE', 'FILE']);
  return `${table([titles, ...rows])}\n\n${wrapped(summary.filter(Boolean).join('\n'))}`;
}

/** What follows a change of the list that gave groups new keys. */
export function exposedText(secrets: readonly ExposedSecret[], groups: readonly string[]): string {
  if (secrets.length === 0) return wrapped(`No branch has a secret for ${someOf(groups)}.\n${ELSEWHERE}`);
  const rows = secrets.map(({ key, file, branches }) => asCells([key, file, someOf(branches, 3)]));
  const lead = 'Whoever was removed can still read these, since git keeps old values:';
  return [
    wrapped(lead),
    table([titleRow(['SECRET', 'FILE', 'BRANCHES']), ...rows]),
    wrapped(`${HOW_TO_CHANGE}\n${ELSEWHERE}`),
  ].join('\n\n');
}
