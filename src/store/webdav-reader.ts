import { unescape as percentDecoded } from 'node:querystring';
import { XMLParser } from 'fast-xml-parser';
import * as z from 'zod/mini';
import { MAX_CHECK_IN_KB } from '../contract/check-in.js';
import { orUndefined } from '../system/best-effort.js';
import { Failure } from '../system/failure.js';
import { httpRequest, keptConnections, TooLarge } from '../system/web/http.js';
import type { OpenStore, StoreAccess } from './store.js';
import { STORE_SECONDS } from './store.js';
import { IN_THE_WAY, loginFor, refusalOf, requestTo, urlIn } from './webdav.js';

/** Asking for every property would make the list several times as long. */
const MIN_PROPERTIES = '<?xml version="1.0"?><propfind xmlns="DAV:"><prop><resourcetype/></prop></propfind>';
/** Nagios gives a check a minute. */
const LIST = { seconds: 30, megabytes: 20 };
const WHO_MAY = "With papply's set-up for nginx, a machine's own login cannot read.";

const listing = z.object({ multistatus: z.object({ response: z.array(z.object({ href: z.string() })) }) });

function fileNamesIn(xml: Buffer, url: string): string[] {
  const parser = new XMLParser({ removeNSPrefix: true, parseTagValue: false, isArray: (name) => name === 'response' });
  const { data } = listing.safeParse(orUndefined((): unknown => parser.parse(xml)));
  if (data) return data.multistatus.response.map(({ href }) => percentDecoded(href.slice(href.lastIndexOf('/') + 1)));
  throw new Failure('fetch', `${url} did not answer with the list of a WebDAV folder.`, { hint: IN_THE_WAY });
}

export async function openServer(store: string, access: StoreAccess, signal: AbortSignal): Promise<OpenStore> {
  const login = await loginFor(store, access, signal);
  const shared = { signal, connections: keptConnections(store, access) };
  const url = urlIn(store);
  const headers = { ...login, depth: '1', 'content-type': 'application/xml' };
  const list = await httpRequest({
    ...requestTo(url, access),
    ...shared,
    ...LIST,
    what: 'the list of check-ins',
    direct: { method: 'PROPFIND', headers, body: MIN_PROPERTIES },
  });
  if (!list.ok) throw refusalOf(url, list, WHO_MAY);
  return {
    fileNames: fileNamesIn(list.body, url),
    async read(name) {
      const response = await httpRequest({
        ...requestTo(urlIn(store, name), access),
        ...shared,
        what: 'a check-in',
        seconds: STORE_SECONDS,
        megabytes: MAX_CHECK_IN_KB / 1024,
        direct: { method: 'GET', headers: { ...login, 'cache-control': 'no-cache' } },
      }).catch((error: unknown) => {
        if (!(error instanceof TooLarge)) throw error;
      });
      // A busy server says nothing of the machine, and --tolerate would excuse one whose file tells of a failure.
      if (response?.outage && response.status !== 500) throw refusalOf(url, response, WHO_MAY).with({ kind: 'outage' });
      if (response && !response.ok) throw new Error(`the server answered ${response.statusLine}`);
      return response?.body;
    },
  };
}
