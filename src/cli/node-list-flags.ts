import { devNull } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { Flags } from '@oclif/core';
import { DEFAULT_BRANCH } from '../node-list/list.js';
import type { ListOptions } from '../operator/git/node-list.js';
import { parseFlags } from '../settings/layer.js';
import { defaultPlaces, resolveSettings } from '../settings/resolve.js';

const helpGroup = 'NODE LIST';

/** For an operator's command that reads the node list. */
export const listFlags = {
  repo: Flags.string({
    summary: "The control repository (default: the checkout's origin)",
    helpValue: 'ADDRESS',
    helpGroup,
  }),
  nodes: Flags.string({
    summary: `The node list's branch (default: ${DEFAULT_BRANCH})`,
    helpValue: 'BRANCH',
    helpGroup,
  }),
  'allowed-signers': Flags.string({
    summary: 'Require the node list to be signed by one of these SSH keys',
    helpValue: 'FILE',
    helpGroup,
  }),
  'gpg-keyring': Flags.string({
    summary: 'Require the node list to be signed by one of these GPG keys',
    helpValue: 'FILE',
    helpGroup,
  }),
};

export const trustFlag = {
  trust: Flags.string({
    summary: 'Trust this commit of the node list, whatever its history or signature',
    helpValue: 'COMMIT',
    helpGroup,
  }),
};

export const identityFlag = {
  identity: Flags.string({
    summary: "An admin's key (default: ~/.config/papply/identity)",
    helpValue: 'FILE',
    helpGroup,
  }),
};

/** As in the fleet commands, this machine's own config file does not count. Its variables do, but for the repository's. */
export function listOptionsFrom(flags: Partial<Record<keyof typeof listFlags | 'trust', string>>): ListOptions {
  const { nodes, 'allowed-signers': signers, 'gpg-keyring': keyring } = flags;
  const given = { nodes, 'allowed-signers': signers, 'gpg-keyring': keyring, config: devNull };
  const { settings } = resolveSettings({ flags: given });
  const { allowedSigners, gpgKeyring } = settings;
  const { repo } = parseFlags({ repo: flags.repo });
  return { repo, nodes: settings.nodes, allowedSigners, gpgKeyring, trust: flags.trust };
}

export function identityFileFrom({ identity }: { identity?: string }): string {
  return resolve(identity ?? join(dirname(defaultPlaces(true).configFile), 'identity'));
}
