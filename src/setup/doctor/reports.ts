import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { identify, send } from '../../agent/check-in/send.js';
import { clockTime } from '../../contract/hold.js';
import { usesPuppetdb } from '../../puppet/agent-args.js';
import { confValue, parsePuppetConf } from '../../puppet/conf.js';
import { rubyLoads } from '../../puppet/own-ruby.js';
import { type Puppet, settingsOf } from '../../puppet/setup.js';
import type { Settings } from '../../settings/resolve.js';
import { readLastCheckIn } from '../../state/check-in.js';
import { readInstallation } from '../../state/installation.js';
import { readStatus } from '../../state/status.js';
import { STORE_SECONDS } from '../../store/store.js';
import type { Io } from '../../system/events.js';
import { textOf } from '../../system/files/files.js';
import { type HttpResponse, httpRequest, type TlsOptions } from '../../system/web/http.js';
import { type CheckResult, failed, ok, orOk, runCheck, skipped, warning } from './finding.js';

function get(url: string, what: string, tls: TlsOptions, { signal }: Io): Promise<HttpResponse> {
  const allowHttp = url.startsWith('http:');
  return httpRequest({ url, what, tls, allowHttp, stage: 'apply', seconds: 10, megabytes: 10, signal });
}

/** A POST would leave a report behind, so this only shows that the receiver is there. Many refuse a GET. */
async function checkReceiver(url: string, tls: TlsOptions, io: Io): Promise<CheckResult> {
  const { status, statusLine } = await get(url, 'reports', tls, io);
  const answer = `${url} answers ${statusLine}`;
  if (status === 401 || status === 403) return failed(`${answer}.`, 'Let this machine post there, or set client-cert.');
  if (status >= 500 && status !== 501) return failed(`${answer}.`, "Look at the receiver's log.");
  if (status === 404) return warning(`${answer} to a GET.`, 'Check the path, unless the receiver knows only POST.');
  return ok(`${url} answers`);
}

async function checkPuppetdb(url: string, puppet: Puppet, options: Settings, io: Io): Promise<CheckResult> {
  const names = ['localcacert', 'hostcert', 'hostprivkey'] as const;
  const own = await settingsOf(puppet, names, io.signal, options.certname);
  const given: TlsOptions = options.puppetdb ? options : {};
  const tls = {
    caFile: given.caFile ?? own.localcacert,
    clientCert: given.clientCert ?? own.hostcert,
    clientKey: given.clientKey ?? given.clientCert ?? own.hostprivkey,
  };
  const absent = Object.values(tls).filter((file) => !existsSync(file));
  if (absent.length > 0) {
    const hint = 'Set puppetdb, ca-file, client-cert and client-key in the config file.';
    return failed(`PuppetDB needs a CA and a client certificate, but there is no ${absent.join(' or ')}.`, hint);
  }
  const response = await get(`${url.replace(/(?<!\/)\/+$/, '')}/pdb/meta/v1/version`, 'PuppetDB', tls, io);
  const version = /"version"\s*:\s*"([^"]*)"/.exec(response.body.toString())?.[1];
  if (response.ok && version !== undefined) return ok(`PuppetDB ${version && `${version} `}at ${url}`);
  const hint = "Check the address, and that PuppetDB's allowlist has this machine's certificate.";
  return failed(`${url} answers ${response.statusLine}, and not with PuppetDB's version.`, hint);
}

async function checkTerminus({ install }: Puppet, io: Io): Promise<CheckResult[]> {
  if ((await rubyLoads(install, 'puppet/util/puppetdb', io)) !== false) return [];
  const name = install.vendor ? 'puppetdb-termini or openvoxdb-termini' : 'puppet-terminus-puppetdb';
  return [failed("Puppet's plugins for PuppetDB are not installed.", `Install the package ${name}.`)];
}

function puppetdbChecks(puppet: Puppet, options: Settings, io: Io): Promise<CheckResult[]>[] {
  const file = join(puppet.paths.confdir, 'puppetdb.conf');
  const listed = options.puppetdb ?? parsePuppetConf(textOf(file)).main?.server_urls;
  const terminus = runCheck(() => checkTerminus(puppet, io));
  const unnamed = failed(`storeconfigs is on, but ${file} has no server_urls.`, 'Set puppetdb in the config file.');
  if (listed === undefined) return [terminus, Promise.resolve([unnamed])];
  return [terminus, ...listed.split(',').map((url) => runCheck(() => checkPuppetdb(url.trim(), puppet, options, io)))];
}

/** papply's report-url, the reporturl of Puppet's own http processor, and PuppetDB. */
export async function checkReports(puppet: Puppet | undefined, options: Settings, io: Io): Promise<CheckResult[]> {
  const conf = puppet?.conf ?? {};
  const { reportUrl } = options;
  const posted = /\bhttp\b/.test(confValue(conf, 'reports') ?? '') && confValue(conf, 'reporturl');
  const checks = [
    ...(reportUrl ? [runCheck(() => checkReceiver(reportUrl, options, io))] : []),
    ...(posted ? [runCheck(() => checkReceiver(posted, { caFile: confValue(conf, 'ssl_trust_store') }, io))] : []),
    ...(puppet && usesPuppetdb(puppet, options) ? puppetdbChecks(puppet, options, io) : []),
  ];
  const unasked = !puppet && options.puppetdb ? [skipped('PuppetDB needs Puppet.')] : [];
  return orOk([...(await Promise.all(checks)).flat(), ...unasked], 'No target is set');
}

/** Only a real check-in shows that the store takes one. It tells nothing that the next would not. */
export async function checkStore(puppet: Puppet | undefined, options: Settings): Promise<CheckResult[]> {
  const { checkIn: store, paths } = options;
  if (!store) return [];
  const note = readLastCheckIn(paths);
  const identity = await identify(options.certname, puppet, note?.identity);
  const installation = readInstallation(paths, identity.certname);
  const status = readStatus(paths, puppet?.paths);
  const { copyFailure } = await send(store, { status, identity, installation, seconds: STORE_SECONDS }, options);
  const results = [
    ok(`${store} took a check-in of ${identity.certname}${installation ? `, installation ${installation.id}` : ''}`),
  ];
  if (!installation)
    results.push(skipped('After the next run, doctor can also check that the store detects duplicate certnames.'));
  if (copyFailure) {
    const message = `Two machines with this name would not be noticed, since the store did not take this installation's own file. ${copyFailure.message}`;
    const hint =
      'Let each machine write CERTNAME.ID.installation too. For nginx, replace its config with what "papply snippet nginx" prints now.';
    results.push(warning(message, hint));
  }
  if (note?.state.error) {
    const message = `The last check-in before this failed, at ${clockTime(note.state.at)}: ${note.state.error}`;
    results.push(
      warning(message, 'If the next run fails to check in too, compare its flags and its proxy with these.'),
    );
  }
  return results;
}
