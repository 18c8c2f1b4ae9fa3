import { readdirSync } from 'node:fs';
import { test } from 'vitest';
import { FIXTURES, frozen } from '../support/freeze.js';
import { expectItToOpenWhole } from '../support/opens-whole.js';
import { useSite } from '../support/site.js';

const { site } = useSite();

test.each(readdirSync(FIXTURES))('what %s stored opens whole', (version) => expectItToOpenWhole(site, frozen(version)));
