import { expect } from 'vitest';
import { parse } from 'yaml';
import { REPORT } from './site.js';

/** Facts that differ from one moment to the next. */
const RESTLESS = /uptime|load_averages|^memory|^swap|^mountpoints$|^processors$|^_timestamp$/;

/** A report processor that saves the facts. */
export const FACT_SPY = {
  'modules/spy/lib/puppet/reports/spy.rb': `Puppet::Reports.register_report(:spy) do
    def process
      File.write('/srv/out/facts', Puppet::Node::Facts.indirection.find(Puppet[:certname]).values.to_json)
    end
  end`,
};

/** Runs papply, and gives all that a tweak could change. The manifest writes /srv/out/motd and /srv/out/env. */
export async function observe(machine, args, exitCode = 0) {
  await machine.sh('rm -rf /srv/out/* /var/cache/puppet/state');
  const { code, output } = await machine.papply(`run ${args} -- --reports spy --graph --graphdir /srv/out/graphs`);
  expect(code, output).toBe(exitCode);
  const facts = Object.entries(JSON.parse(await machine.read('/srv/out/facts')));
  const varying = /time$|^corrective_change$|uuid$|^metrics$/;
  const report = JSON.stringify(
    parse((await machine.read(REPORT)).replace(/ !ruby\S+/g, '')),
    (key, value) => (varying.test(key) ? undefined : value),
    1,
  );
  const steady = Object.fromEntries(facts.filter(([name]) => !RESTLESS.test(name)));
  return {
    factNames: facts.map(([name]) => name),
    facts: steady,
    // As text, since the order of keys counts too.
    factsInOrder: JSON.stringify(steady, null, 1),
    catalog: await machine.sh('cat /srv/out/graphs/{resources,expanded_relationships}.dot /srv/out/motd'),
    report: report.replace(/in [\d.]+ seconds/g, ''),
    complaints: output.match(/^.*warning.*$/gim),
    environment: await machine.read('/srv/out/env'),
  };
}
