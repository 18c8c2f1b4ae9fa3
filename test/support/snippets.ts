import { quote } from './machine.js';
import { motd } from './site.js';

/** Text that each of the formats would take for its own syntax. */
export const ODD = `it's "100%" of $HOME, \${x} $(id) \`id\` \\% \\\\ \\n; #: é %end`;
export const FACT = `--fact ${quote(`odd=${ODD}`)}`;
export const SHOWS_FACT = motd("${facts['odd']}");
export const TARBALL = 'http://autoserver/papply.tar.gz';

export const printSnippet = async (machine, args) => `${await machine.sh(`papply snippet ${args}`)}\n`;

/** Builds the self-contained tarball for the site to serve, and returns the --from that pins it. */
export async function serveTarball(machine) {
  const digest = await machine.sh(`node /opt/checkout/scripts/package.mjs --formats tar --fast --out /srv/release >&2
    mv /srv/release/*.tar.gz /srv/site/www/papply.tar.gz
    cut -c 1-64 /srv/release/SHA256SUMS`);
  return `${TARBALL}#sha256=${digest}`;
}
