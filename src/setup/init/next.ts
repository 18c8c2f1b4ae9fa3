// The commands that take a new control repository to its first machine.
import { join } from 'node:path';
import { DEFAULT_BRANCH } from '../../node-list/list.js';
import { shellJoin } from '../../system/process/shell.js';
import { isPlainText, isWebUrl } from '../../system/web/url.js';
import type { Site } from './starter.js';
import { isTaken } from './survey.js';

export interface NextStep {
  about: string;
  /** Each as its pieces, between which a line may be broken. */
  commands: string[][];
}

const pieces = (...groups: (string[] | false | undefined)[]): string[] =>
  groups.flatMap((words) => (words ? shellJoin(words) : []));

function gitAccess(repo: string): string[] | undefined {
  if (isPlainText(repo)) return ['--allow-http'];
  if (isWebUrl(repo)) return ['--token-file', '/etc/papply/token'];
  return /^(\/|file:)/.test(repo) ? undefined : ['--ssh-key', '/etc/papply/deploy_key'];
}

export function nextSteps(dir: string, { repo = 'URL', checkIn }: Site): NextStep[] {
  const isCheckout = isTaken(join(dir, '.git'));
  const hasLogin = checkIn !== undefined && isWebUrl(checkIn);
  const enter = dir === '.' ? [] : [pieces(['cd', dir.startsWith('-') ? `./${dir}` : dir])];
  const push = [
    !isCheckout && pieces(['git', 'init', '-b', 'canary']),
    !isCheckout && pieces(['git', 'remote', 'add', 'origin'], [repo]),
    pieces(['git', 'add', '-A']),
    pieces(['git', 'commit', '-m', 'Begin the control repository']),
    pieces(['git', 'push', 'origin', 'HEAD:canary', 'HEAD:production']),
    hasLogin && pieces(['papply', 'nodes', 'init'], ['--group', `ops=${new URL(checkIn).hostname}`]),
  ];
  const bootstrap = pieces(
    ['sudo', 'papply', 'bootstrap'],
    ['--repo', repo],
    ['--branch', 'production'],
    gitAccess(repo),
    hasLogin && isPlainText(checkIn) && !isPlainText(repo) && ['--allow-http'],
    hasLogin && ['--nodes', DEFAULT_BRANCH],
    checkIn !== undefined && ['--check-in', checkIn],
    hasLogin && ['--check-in-token-file', '/etc/papply/check-in-login'],
  );
  return [
    { about: 'See what it would change on this machine', commands: [...enter, ['sudo papply plan --dir .']] },
    { about: 'Push it', commands: push.filter((command) => command !== false) },
    {
      about: hasLogin
        ? 'Set up the ops host, which creates check-in-login. Then, on each machine'
        : 'Set up each machine',
      commands: [bootstrap],
    },
  ];
}
