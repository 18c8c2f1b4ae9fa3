import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { QuickMachine, says } from './quick.js';
import { goodStatus } from './statuses.js';

/** A repository whose stages all begin at one commit, and a store. The home folder is the operator's too. */
export class Site extends QuickMachine {
  store = join(this.home, 'store');
  scratch = join(this.home, 'tmp');

  constructor(stages = ['canary', 'production']) {
    super();
    for (const dir of [this.store, this.scratch]) mkdirSync(dir);
    this.stages = stages;
    this.base = this.push('canary', says('one'));
    for (const stage of stages) this.git(['update-ref', `refs/heads/${stage}`, this.base]);
    this.git(['config', 'uploadpack.allowFilter', 'true']);
  }

  get tips() {
    return this.git(['rev-parse', ...this.stages]).split('\n');
  }

  checkIn(certname, commit, how = {}, more = {}) {
    const status = { ...goodStatus(commit, { repo: this.repo, ...how }), ...more };
    const versions = { papply: '1.1.0', puppet: '8.0.0' };
    const at = new Date().toISOString();
    const file = { format: 1, certname, at, versions, status, runs: [], runsSince: null };
    this.write(`store/${certname}.json`, JSON.stringify(file));
    return file;
  }

  /** The server runs this script before it takes a push. */
  onPush(script) {
    this.write('puppet.git/hooks/pre-receive', `#!/bin/sh\nunset GIT_QUARANTINE_PATH\n${script}\n`);
  }

  startPromote(args = '', repo = `--repo ${this.repo}`) {
    return this.start(`promote ${this.stages.join(' ')} --from ${this.store} ${repo} ${args}`, {
      TMPDIR: this.scratch,
    });
  }

  promote(args?, repo?) {
    return this.startPromote(args, repo).ended;
  }
}

export const statesOf = ({ code, json }) => [code, ...json.steps.map(({ state }) => state)];
