import { expect, test } from 'vitest';
import { nginx } from '../../src/setup/snippet/nginx.js';

test.each([
  ['https://ops.example.com/check-ins', ['location /', 'location /check-ins/']],
  ['https://check-ins.example.com', ['location /']],
])('the set-up for %s names no location twice', (checkIn, locations) => {
  expect(nginx({ settings: { checkIn } }).text.match(/location \S+/g)).toEqual(locations);
});
