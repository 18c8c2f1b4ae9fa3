import { join } from 'node:path';
import { keyOf } from '../system/hash.js';

/** The two folders that everything else is in. The run directory is in memory, so a power loss leaves nothing of it. */
export interface Places {
  stateDir: string;
  runDir: string;
}

/** What must be written even while the state directory is full or read-only, and so has a second place. */
export interface Spillable {
  ledger: string;
  history: string;
  attempts: string;
  /** Exists while a real run has moved its link, and Puppet has not begun to apply. */
  undo: string;
  /** Without its `.json` or `.log`. */
  marker: string;
  status: string;
}

/** Every name in the state and run directories. docs/reference/formats.md says what each holds. */
export interface Paths extends Places, Spillable {
  format: string;
  pin: string;
  evidence: string;
  classes: string;
  inventory: string;
  events: string;
  /** Holds the time of the last run that was dropped early, for want of room. */
  historyCut: string;
  checkIn: string;
  installation: string;
  trialSource: string;
  nodeLists: string;
  /** What the last run began with, and what it took from the node list. */
  facts: string;
  collected: string;
  knownHosts: string;
  mirrors: string;
  releases: string;
  environments: string;
  cache: string;
  puppetPaths: string;
  bytecode: string;
  r10kCache: string;
  spare: string;
  lastAnswer: string;

  lock: string;
  holder: string;
  checkInLock: string;
  daemonLock: string;
  daemonConfig: string;
  firstRun: string;
  nextRun: string;
  spill: Spillable & { dir: string };
  workspace: string;
  launcher: string;
  /** The links for a Puppet that must not move the real ones. */
  scratchEnvironments: string;
  /** How the names of these begin. Each process makes its own. */
  keys: string;
  keyring: string;
  outputPipe: string;
}

export function pathsIn({ stateDir, runDir }: Places): Paths {
  const state = (name: string): string => join(stateDir, name);
  const run = (name: string): string => join(runDir, name);
  // Several state directories can share one run directory.
  const spill = (name: string): string => join(runDir, `spill-${keyOf(stateDir)}`, name);
  return {
    stateDir,
    format: state('format'),
    ledger: state('applied.json'),
    undo: state('undo.json'),
    history: state('history'),
    attempts: state('attempts'),
    marker: state('running'),
    status: state('status.json'),
    pin: state('pin.json'),
    evidence: state('evidence.json'),
    classes: state('classes.json'),
    inventory: state('inventory.json'),
    events: state('events.jsonl'),
    historyCut: state('history/cut-at'),
    checkIn: state('check-in.json'),
    installation: state('installation.json'),
    trialSource: state('trial-source'),
    nodeLists: state('node-lists'),
    facts: state('node-lists/facts.json'),
    collected: state('node-lists/collected.json'),
    knownHosts: state('known_hosts'),
    mirrors: state('git'),
    releases: state('releases'),
    environments: state('environments'),
    cache: state('cache'),
    puppetPaths: state('cache/puppet-paths.json'),
    bytecode: state('cache/bytecode'),
    r10kCache: state('cache/r10k'),
    spare: state('cache/spare'),
    lastAnswer: state('cache/classifier-answer'),

    runDir,
    lock: run('lock'),
    holder: run('holder.json'),
    checkInLock: run('check-in.lock'),
    daemonLock: run('daemon.lock'),
    daemonConfig: run('daemon-config.yaml'),
    firstRun: run('first-run.json'),
    nextRun: run('next-run.json'),
    spill: {
      dir: spill(''),
      ledger: spill('applied.json'),
      undo: spill('undo.json'),
      history: spill('history'),
      attempts: spill('attempts'),
      marker: spill('running'),
      status: run('status.json'),
    },
    workspace: run('work'),
    launcher: run('launcher.rb'),
    scratchEnvironments: run('environments'),
    keys: run('keys'),
    keyring: run('gpg'),
    outputPipe: run('output'),
  };
}

/**
 * The links that go with an environment that is a subdir: `top` leads to the top of its repository, and `nested` to the
 * subdir by way of that. Both go through the environment's own link, so they move with it.
 */
export function subdirLinks(environments: string, name: string): { top: string; nested: string } {
  return { top: join(environments, '.top', name), nested: join(environments, '.nested', name) };
}

/** The folders that hold the repository, or what Puppet printed. No other user may read them. */
export function privateFolders({ mirrors, releases, history, attempts, cache, nodeLists }: Paths): string[] {
  return [mirrors, releases, history, attempts, cache, nodeLists];
}

/** The folders in which a killed process can leave something half made. */
export function foldersToSweep(paths: Paths): string[] {
  const { stateDir, runDir, environments, spill } = paths;
  const links = [environments, ...Object.values(subdirLinks(environments, ''))];
  return [stateDir, ...links, ...privateFolders(paths), runDir, spill.dir, spill.history, spill.attempts];
}
