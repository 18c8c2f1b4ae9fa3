// Times each reader of outside text on its worst inputs, at a quarter of its limit and at the limit: npm run bench:limits
// A reader whose time is in line with its input takes about four times as long for the second.
// An argument chooses cases by name, and adds their peak memory.
import { parseAnswer } from '../src/code/classify/answer.js';
import { plainDirectives } from '../src/code/credentials/ssh-config.js';
import { usableKey } from '../src/code/credentials/ssh-files.js';
import { wasDropped } from '../src/code/git/errors.js';
import { namesMissingModule } from '../src/code/release/puppetfile.js';
import { parseHostList } from '../src/operator/fleet/hosts/inventory.js';
import { parsePuppetConf } from '../src/puppet/conf.js';
import { parseConfig } from '../src/settings/file.js';
import { Failure } from '../src/system/failure.js';
import { printable, redact } from '../src/system/text/text.js';
import { changesText } from '../src/ui/plan.js';

const MB = 2 ** 20;
type Input = (size: number) => string;

/** `start`, and then `unit` until the size is reached. Each "N" in it is a new number. */
const filled =
  (unit: string, start = '', end = ''): Input =>
  (size) => {
    let text = start;
    for (let n = 0; text.length < size; n++) text += unit.replaceAll('N', String(n));
    return text + end;
  };

const answer = (text: string): unknown => parseAnswer(Buffer.from(text), 'enc');
const config = (text: string): unknown => parseConfig(text, '/config.yaml');
const hosts = (text: string): unknown => parseHostList(Buffer.from(text), 'hosts');
const puppetfile = (text: string): unknown => namesMissingModule(text, '/');
const output = (text: string): unknown => redact(printable(text));
const change = { resource: 'File[/a]', property: 'content', status: 'noop', message: '' };
const plan = (text: string): unknown =>
  changesText({ changes: Array(5000).fill({ ...change, diff: text.slice(0, text.length / 5000) }), refreshes: [] });

const CASES: [string, (text: string) => unknown, number, Input][] = [
  ['answer, JSON', answer, MB, filled('"kN":"v",', '{"parameters":{', '"z":1}}')],
  ['answer, YAML', answer, MB, filled('  kN: v\n', 'parameters:\n')],
  ['answer, short items', answer, MB, filled('a,', 'classes: [', ']')],
  ['answer, aliases', answer, MB, filled('  aN: &aN v\n  bN: *aN\n', 'parameters:\n')],
  ['answer, nesting', answer, MB, filled('[')],
  ['answer, JSON nesting', answer, MB, (size) => '['.repeat(size / 2) + ']'.repeat(size / 2)],
  ['answer, errors', answer, MB, filled('a: ')],
  ['config, facts', config, MB, filled('  kN: v\n', 'fact:\n')],
  ['config, aliases', config, MB, filled('&aN v,*aN,', 'tags: [', ']')],
  ['config, unknown names', config, MB, filled('kN: v\n')],
  ['config, one branch', config, MB, filled('a/', 'branch: ')],
  ['config, one path', config, MB, filled('a/', 'manifest: ')],
  ['config, one URL', config, MB, filled('key', 'ssh-key: http://a/?')],
  ['puppet.conf, settings', parsePuppetConf, MB, filled('kN = v\n')],
  ['puppet.conf, spaces', parsePuppetConf, MB, filled(' ', 'a = b', 'c')],
  ['SSH key', (text) => usableKey(text, 'key'), MB, filled('-----BEGIN PRIVATE KEY-----\n')],
  ['SSH config', plainDirectives, MB, filled('OptionN yes\n')],
  ['host list, lines', hosts, 10 * MB, filled('webN.example.com\n')],
  ['host list, JSON', hosts, 10 * MB, filled('"webN.example.com",', '[', '"z"]')],
  ['host list, ranges', hosts, 10 * MB, filled('webN-[1-9999]\n')],
  ['host list, one line', hosts, 10 * MB, filled('a@[:')],
  ['host list, nesting', hosts, 10 * MB, (size) => `${'['.repeat(size / 2)}"a"${']'.repeat(size / 2)}`],
  ['Puppetfile, modules', puppetfile, MB, filled("mod 'aN', :local => true\n")],
  ['Puppetfile, =begin', puppetfile, MB, filled('=begin\n')],
  ['Puppetfile, punctuation', puppetfile, MB, filled("'", "mod 'etc', :install_path")],
  ['output, a query', output, MB, filled('key', 'https://a/?')],
  ['output, URLs', output, MB, filled('http://')],
  ['output, escapes', output, MB, filled('\x1b]')],
  ["git's errors", wasDropped, MB, filled('1')],
  ['plan, 5,000 diffs', plan, 10 * MB, filled('+line N\n')],
];

function milliseconds(read: (text: string) => unknown, text: string): string {
  const before = process.cpuUsage();
  try {
    read(text);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
  const { user, system } = process.cpuUsage(before);
  return `${Math.round((user + system) / 1000)} ms`.padStart(10);
}

for (const [name, read, limit, input] of CASES.filter(([name]) => name.includes(process.argv[2] ?? ''))) {
  const times = [limit / 4, limit].map((size) => milliseconds(read, input(size)));
  console.log(name.padEnd(26), ...times);
}
if (process.argv[2]) console.log(`Peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
