import type { Emit } from '../system/events.js';
import { messageOf } from '../system/failure.js';
import { httpRequest, type TlsOptions } from '../system/web/http.js';

export interface ReportUrlOptions extends TlsOptions {
  reportUrl?: string;
}

const SECONDS = 10;

/** Posts the report as Puppet's `http` processor would, which could keep a run waiting for ten minutes. */
export async function sendReport(file: string, options: ReportUrlOptions, emit: Emit): Promise<void> {
  const url = options.reportUrl;
  if (!url) return;
  const upload = { file, type: 'application/x-yaml' };
  const request = { url, upload, what: 'the report', tls: options, seconds: SECONDS, megabytes: 1 };
  try {
    // A report holds a site's details, so one that set out over HTTPS is not redirected to plain HTTP.
    const response = await httpRequest({ ...request, stage: 'apply', allowHttp: url.startsWith('http:') });
    if (!response.ok) emit('warning', `The report was refused: ${url} answered ${response.statusLine}.`);
  } catch (error) {
    emit('warning', `The report was not sent. ${messageOf(error)}`);
  }
}
