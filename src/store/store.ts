import type { DownloadOptions } from '../code/credentials/load.js';

/** Files that machines write and operators read, in a folder or on a WebDAV server. */
export interface Store {
  /** The names of its files. */
  list(): Promise<string[]>;
  /** When a listed file was last written, in milliseconds since 1970, or 0 if the store does not say. */
  writtenAt(name: string): number;
  /** Undefined for a file of more than `maxBytes`. A Failure that is an outage concerns the whole store. */
  get(name: string, maxBytes: number): Promise<Buffer | undefined>;
  /** Replaces a file within `seconds`. */
  put(name: string, text: string, seconds: number): Promise<void>;
}

/** How to reach a store on a server. */
export interface StoreAccess extends DownloadOptions {
  checkInTokenFile?: string;
}

/** The longest that a store may keep a machine, or a reader of one file, waiting. */
export const STORE_SECONDS = 10;
