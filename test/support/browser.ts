import { chromium } from 'playwright-core';

const CHROMIUM = [
  'chromium',
  '--headless',
  '--no-sandbox',
  '--no-first-run',
  '--no-startup-window',
  '--disable-gpu',
  '--disable-dev-shm-usage',
  '--disable-background-networking',
  '--disable-component-update',
  '--user-data-dir=/tmp/chromium',
  '--remote-debugging-pipe',
];

/** Starts Debian's Chromium inside a throwaway machine, so that it sees that machine's files and servers, and no others. */
export function openBrowser(machine) {
  const [executablePath, ...args] = machine.entering(CHROMIUM);
  const env = { PATH: '/usr/sbin:/usr/bin', HOME: '/root' };
  return chromium.launch({ executablePath, ignoreDefaultArgs: true, args, env });
}

/** What an open fleet page shows. Each item and row is its text on one line, and `rows` are those of the first page. */
export function shownOn(page) {
  return page.evaluate(() => {
    // biome-ignore lint/performance/useDomNodeTextContent: it is what a reader sees that counts
    const text = (element) => element.innerText.replace(/\s+/g, ' ').trim();
    const texts = (selector) =>
      [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility()).map(text);
    const tiles = [...document.querySelectorAll('[data-count]')];
    return {
      headline: texts('h1')[0],
      warning: texts('#warning').join(''),
      counts: Object.fromEntries(
        tiles.map((tile) => [tile.dataset.count, Number(text(tile.querySelector('b')).replaceAll(',', ''))]),
      ),
      branches: texts('#branches li'),
      causes: texts('#causes li'),
      changes: texts('#changes li'),
      tally: texts('#tally')[0],
      hosts: texts('.row .machine'),
      rows: texts('.row'),
    };
  });
}

/** The same, of pages that are files on a machine. Chromium starts once for all of them. */
export async function readPages(machine, paths) {
  const browser = await openBrowser(machine);
  try {
    const page = await browser.newPage();
    const shown = [];
    for (const path of paths) {
      await page.goto(`file://${path}`);
      shown.push(await shownOn(page));
    }
    return shown;
  } finally {
    await browser.close();
  }
}

export const readPage = async (machine, path) => (await readPages(machine, [path]))[0];
