import { expect, test } from 'vitest';
import { plainDirectives } from '../../../src/code/credentials/ssh-config.js';

test('only plain connection directives survive, however the others are spelt', () => {
  const lines = [
    'Host git',
    'hostname=server',
    'proxycommand=nc',
    '"LocalCommand" x',
    'User `id`',
    'Include x',
    'Match all',
    'Port 1',
    'Host b',
    'Port 2',
  ];
  const { text, dropped } = plainDirectives(lines.join('\n'));
  expect(text.split('\n').filter(Boolean)).toEqual(['Host git', 'hostname=server', 'Host b', 'Port 2']);
  expect(dropped).toEqual(['proxycommand', '"LocalCommand"', 'User', 'Include', 'Match']);
});
