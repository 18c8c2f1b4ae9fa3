import type { DownloadOptions } from '../code/credentials/source.js';

/** How to reach a store. */
export interface StoreAccess extends DownloadOptions {
  checkInTokenFile?: string;
}

/** The longest that a store may keep a machine, or a reader of one file, waiting. */
export const STORE_SECONDS = 10;

const FILE_NAME = /^(?!\.)([^/\p{C}]+)\.json$/u;

export const fileNameOf = (certname: string): string => `${certname}.json`;

/** The machines that these files are of. Anything else in the folder, such as an upload in progress, is left out. */
export function certnamesIn(fileNames: readonly string[]): string[] {
  return [...new Set(fileNames.flatMap((name) => FILE_NAME.exec(name)?.[1] ?? []))];
}

/** A store, as a reader sees it. */
export interface OpenStore {
  fileNames: string[];
  /** Undefined if it is too large. A failure that is an outage concerns the whole store. */
  read(fileName: string): Promise<Buffer | undefined> | Buffer | undefined;
}
