import { readFileSync } from 'node:fs';
import { OPERATOR_KEYS } from '../../src/settings/operator.js';
import { KEYS, nameOf } from '../../src/settings/schema.js';
import {
  AFTER_A_BAD_PUSH,
  CHECK_IN,
  EYAML_KEYS,
  exporting,
  FACTS,
  FLEET_AFTER_A_BAD_PUSH,
  FLEET_ON_A_GOOD_COMMIT,
  greeting,
  HOST,
  ON_A_GOOD_COMMIT,
  PROMOTION,
  STARTING_A_LIST,
  STORE,
  WATCHED,
  WITH_A_LIST,
} from './interface-commands.js';
import { WORK } from './secrets.js';

/** The names under these are the machine's, not papply's. */
const NOT_OURS = /\.(facts|extensions|exact)$/;
const ENV = { GIT_CONFIG_GLOBAL: '/srv/site/gitconfig', EDITOR: 'sed -i s/3/e/' };

function fieldsOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (value === null || typeof value !== 'object' || NOT_OURS.test(path)) return [];
  return Object.entries(value).flatMap(([name, inner]) => [`${path}.${name}`, ...fieldsOf(inner, `${path}.${name}`)]);
}

function flagLines(id, { name, type, char, allowNo, options = [] }) {
  const spellings = [`--${name}`, char && `-${char}`, allowNo && `--no-${name}`].filter(Boolean);
  return [
    ...spellings.map((spelling) => `flag ${id} ${spelling}${type === 'option' ? ' VALUE' : ''}`),
    ...options.map((choice) => `choice ${id} --${name} ${choice}`),
  ];
}

function parameterLines(manifest) {
  const text = readFileSync(`examples/papply/manifests/${manifest}.pp`, 'utf8');
  const [, name, parameters] = /^(?:class|define) (\S+) \((.*?)\) \{$/ms.exec(text);
  return parameters.match(/(?<= \$)\w+(?= +=|,$|$)/gm).map((parameter) => `parameter ${name} ${parameter}`);
}

async function answerLines(machine, commands) {
  const lines = [];
  for (const command of commands) {
    const { code, stdout } = await machine.try(`cd ${WORK}; papply ${command} --json`, { env: ENV, input: 's3cret' });
    if (command === 'facts') await machine.write(FACTS, stdout);
    // What doctor finds depends on the machine.
    if (command !== 'doctor') lines.push(`exit ${command}: ${code}`);
    lines.push(...fieldsOf(JSON.parse(stdout), `json ${command}: `));
  }
  return lines;
}

/** The fields of the JSON documents that papply has written or posted. */
async function documentLines(machine, documents) {
  const lines = [];
  for (const [name, path] of Object.entries(documents))
    lines.push(...fieldsOf(JSON.parse(await machine.sh(`cat ${path}`)), `${name}: `));
  return lines;
}

/** Each metric, and each of its labels. */
async function metricLines(machine) {
  const text = await machine.sh(
    `cd ${WORK}; papply status --prometheus; papply fleet status --from ${STORE} --prometheus`,
    { env: ENV },
  );
  return [...text.matchAll(/^(\w+)(.*)/gm)].flatMap(([, name, rest]) => [
    `metric ${name}`,
    ...(rest.match(/\w+(?==")/g) ?? []).map((label) => `metric ${name} ${label}`),
  ]);
}

async function withoutList({ site, machine, hosts }) {
  await machine.sh(`mkdir ${STORE}`);
  await site.configure(WATCHED);
  await hosts.up(HOST);
  await site.push('production', greeting('old'));
  await site.push('master', greeting('hello'));
  const lines = await answerLines(machine, [...ON_A_GOOD_COMMIT, ...FLEET_ON_A_GOOD_COMMIT]);
  await site.push('master', greeting('bad'));
  lines.push(...(await answerLines(machine, [...AFTER_A_BAD_PUSH, ...FLEET_AFTER_A_BAD_PUSH])));
  return [...lines, ...(await documentLines(machine, { 'check-in': CHECK_IN }))];
}

async function withList({ site, machine }) {
  await machine.sh(`cd /srv/out; eyaml createkeys -q </dev/null
    eyaml encrypt -q --label old --output string --string s3cret >${EYAML_KEYS}/old.eyaml`);
  await site.configure({ ...WATCHED, nodes: 'papply-nodes' });
  await site.push('master', exporting('stays', 'goes'));
  const lines = await answerLines(machine, STARTING_A_LIST);
  const secrets = await machine.read(`${WORK}/data/secrets.yaml`);
  await site.push('master', { ...exporting('stays', 'comes'), 'data/secrets.yaml': secrets });
  lines.push(...(await answerLines(machine, WITH_A_LIST)));
  const documents = {
    'check-in': CHECK_IN,
    'signed facts': `${STORE}/*.facts`,
    'status file': PROMOTION,
    notification: '$(ls /srv/site/reports/* | head -1)',
  };
  return [...lines, ...(await documentLines(machine, documents)), ...(await metricLines(machine))];
}

/** All that a script can depend on: a line for each flag, setting, class parameter, exit code, JSON field and metric. */
export async function describeInterface(fleet) {
  const { commands } = JSON.parse(readFileSync('oclif.manifest.json', 'utf8'));
  return new Set([
    ...KEYS.map((key) => `setting ${nameOf(key)}`),
    ...OPERATOR_KEYS.map((key) => `operator setting ${nameOf(key)}`),
    ...Object.values(commands).flatMap(({ id, flags }) => Object.values(flags).flatMap((flag) => flagLines(id, flag))),
    ...['init', 'health_check', 'ops'].flatMap(parameterLines),
    ...(await withoutList(fleet)),
    ...(await withList(fleet)),
  ]);
}
