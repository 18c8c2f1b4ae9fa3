// The store that an operator's commands read unless told otherwise, and the settings that go with it.
import { dirname, join } from 'node:path';
import { usage } from '../system/failure.js';
import { defaultPlaces, fileLayer } from './resolve.js';
import { KEYS, type Key, type Values } from './schema.js';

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
  const { values, problems } = fileLayer(file, false, OPERATOR_KEYS);
  if (problems[0]) throw problems[0];
  if (KEYS.some((key) => values[key] !== undefined) && !values.checkIn)
    throw usage(`${file} names no store.`, 'Add a line "check-in: STORE".');
  return values;
}
