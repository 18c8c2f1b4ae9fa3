import { expect } from 'vitest';
import { needTool } from './conda-tool.js';
import { motd } from './site.js';

/** Serves over HTTPS what scripts/node-mirror.sh has made. Gives the variables that lead packaging there. */
export async function serveNodes(site) {
  await site.machine.sh('cp -rT /opt/checkout/.cache/node-mirror /srv/site/www/dist');
  if (!(await site.machine.exists('/srv/site/ca.pem'))) await site.startHttps();
  return { NODEJS_ORG_MIRROR: 'https://autoserver/dist/', CURL_CA_BUNDLE: '/srv/site/ca.pem' };
}

export const needNode = (context, major) => needTool(context, `node-mirror/latest-v${major}.x`);

/** Tells what V8 itself made of each piece of bytecode. */
const SPY = `const vm = require('node:vm');
vm.Script = class extends vm.Script {
  constructor(...args) {
    super(...args);
    console.error('rejected:', this.cachedDataRejected);
  }
};`;

/** `run` and `status` work, V8 takes the bytecode of both, and Node has nothing to say. */
export async function expectItToRunFromBytecode(site, papply) {
  await site.machine.write('/srv/spy.cjs', SPY);
  await site.push('master', motd('applied'));
  for (const command of ['run', 'status']) {
    const env = { NODE_OPTIONS: '--require /srv/spy.cjs' };
    const { code, stderr, output } = await site.machine.try(`${papply} ${command}`, { env });
    expect(code, output).toBe(0);
    expect(stderr.match(/^rejected: .*/gm)).toEqual(['rejected: false']);
    expect(stderr).not.toMatch(/\(node:\d+\)/);
  }
  expect(await site.machine.read('/srv/out/motd')).toBe('applied');
}
