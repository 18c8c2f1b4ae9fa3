import { INSTALLATION_ID_LENGTH } from '../contract/check-in.js';

/** What follows the certname in the name of an installation's own file. Its length is fixed, so a name has one owner. */
export const INSTALLATION_ENDING = String.raw`\.[0-9a-f]{${INSTALLATION_ID_LENGTH}}\.installation`;

/** Anything else in the store, such as an upload in progress, is no check-in. */
const FILE_NAME = new RegExp(String.raw`^(?!\.)([^/\p{C}]+)(?:\.json|(${INSTALLATION_ENDING}))$`, 'u');

/** A file of the store. Without `installation`, it is CERTNAME.json, which has the last check-in under that name. */
export interface CheckInFile {
  certname: string;
  installation?: string;
}

export function fileName({ certname, installation }: CheckInFile): string {
  return installation ? `${certname}.${installation}.installation` : `${certname}.json`;
}

export const FACTS_ENDING = '.facts';

export function parseFileName(name: string): CheckInFile | undefined {
  const [, certname, ending] = FILE_NAME.exec(name) ?? [];
  return certname === undefined ? undefined : { certname, installation: ending?.split('.')[1] };
}
