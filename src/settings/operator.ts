// The store that an operator's commands read unless told otherwise, and the settings that go with it.
import { dirname, join } from 'node:path';
import { usage } from '../system/failure.js';
import { LIST_THE_SETTINGS } from './file.js';
import { defaultPlaces, fileLayer } from './resolve.js';
import { KEYS, type Key, nameOf, type Values } from './schema.js';

export const OPERATOR_FILE = '~/.config/papply/operator.yaml';

export const OPERATOR_KEYS: readonly Key[] = [
  'checkIn',
  'checkInTokenFile',
  'caFile',
  'clientCert',
  'clientKey',
  'allowHttp',
  'repo',
  'nodes',
  'allowedSigners',
  'gpgKeyring',
];

/** It is not the rootless config file, or a try of some code would check in with a reader's login. */
export function readOperatorFile(): Partial<Values> {
  const file = join(dirname(defaultPlaces(true).configFile), 'operator.yaml');
  const { values, problems } = fileLayer(file, false);
  const mayHave = `The file may have: ${OPERATOR_KEYS.map(nameOf).join(', ')}.`;
  if (problems[0]) throw problems[0].hint === LIST_THE_SETTINGS ? problems[0].with({ hint: mayHave }) : problems[0];
  const given = KEYS.filter((key) => values[key] !== undefined);
  const foreign = given.find((key) => !OPERATOR_KEYS.includes(key));
  if (foreign) throw usage(`${file} sets ${nameOf(foreign)}, which is not a store setting.`, mayHave);
  if (given.length > 0 && !values.checkIn) throw usage(`${file} names no store.`, 'Add a line "check-in: STORE".');
  return values;
}
