import { MAX_FACTS_KB } from '../../contract/node.js';
import { CERTNAME } from '../../node-list/policy.js';
import { FACTS_ENDING, INSTALLATION_ENDING } from '../../store/names.js';
import { usage } from '../../system/failure.js';
import { isWebUrl } from '../../system/web/url.js';
import type { Snippet, SnippetInput } from './input.js';

const EXAMPLE = 'https://ops.example.com/check-ins/';
const FILE = '/etc/nginx/conf.d/papply.conf';
const ROOT = '/srv/papply';

const OTHER_ENDINGS = `\\${FACTS_ENDING}|${INSTALLATION_ENDING}`;

function addressIn(store: string): URL {
  const url = isWebUrl(store) ? new URL(store) : undefined;
  // Anything else would need quoting, in nginx's way and in the shell's.
  if (url && /^[\w.:[\]-]+$/.test(url.host) && /^[\w./-]*$/.test(url.pathname) && !url.search) return url;
  throw usage(
    'For nginx, check-in must be a URL with a plain path, and no query.',
    `Give one such as --check-in ${EXAMPLE}`,
  );
}

function listenLines({ protocol, port, hostname }: URL): string {
  if (protocol === 'http:') return `listen ${port || 80};`;
  return `listen ${port || 443} ssl;
    ssl_certificate /etc/ssl/certs/${hostname}.pem;
    ssl_certificate_key /etc/ssl/private/${hostname}.key;`;
}

/** Who may write what. Each part is text for the set-up. */
interface Writers {
  logins: string;
  rules: string;
}

function ownFilesOnly(path: string): Writers {
  return {
    logins: `# Give each machine a login named after its certname, and each reader one too:
#   echo "CERTNAME:$(openssl passwd -6)" >>/etc/nginx/papply-machines`,
    rules: `# A machine may put CERTNAME.json, .facts and .ID.installation.
        # All else is for readers.
        set $papply_ending .json;
        if ($uri ~ "(${OTHER_ENDINGS})$") { set $papply_ending $1; }
        set $papply_users readers;
        set $papply_file $uri;
        if ($request_method = PUT) {
            set $papply_users machines;
            set $papply_file ${path}$remote_user$papply_ending;
        }
        if ($uri != $papply_file) { return 403; }`,
  };
}

/** With a node list, the signature says who wrote a check-in, so the login need not. */
function anyCheckIn(path: string): Writers {
  // In nginx, $ would also match before a last newline.
  const file = String.raw`${path.replaceAll('.', '\\.')}${CERTNAME.source.slice(1, -1)}(\.json|${OTHER_ENDINGS})\z`;
  return {
    logins: `# Check-ins are signed, so all machines share one login. Each reader has their own:
#   echo "fleet:$(openssl passwd -6)" >>/etc/nginx/papply-machines`,
    rules: `# Nothing that a machine wrote is served as a page.
        default_type application/json;
        add_header X-Content-Type-Options nosniff;

        # Machines may put any CERTNAME.json, .facts or .ID.installation.
        # All else is for readers.
        set $papply_users readers;
        if ($request_method = PUT) { set $papply_users machines; }
        set $papply_request "$request_method $uri";
        if ($papply_request ~ "^PUT (?!${file})") { return 403; }`,
  };
}

/** A check-in store in which machines write only check-ins, and read none. */
export function nginx({ settings }: SnippetInput): Snippet {
  const url = addressIn(settings.checkIn ?? EXAMPLE);
  const path = url.pathname.replace(/\/*$/, '/');
  const { logins, rules } = settings.nodes ? anyCheckIn(path) : ownFilesOnly(path);
  const content = `# A store for papply's check-ins. Save this as ${FILE}.
# It needs nginx's dav-ext module: on Debian, libnginx-mod-http-dav-ext.
#   install -d -o www-data ${ROOT}${path}
${logins}
#   echo "NAME:$(openssl passwd -6)" >>/etc/nginx/papply-readers
# Each then has NAME:PASSWORD in its check-in-token-file.
server {
    server_name ${url.hostname};
    ${listenLines(url)}
${path === '/' ? '' : '\n    location / { return 404; }\n'}
    location ${path} {
        root ${ROOT};
        dav_methods PUT;
        dav_ext_methods PROPFIND OPTIONS;
        dav_access user:rw group:r all:r;
        client_max_body_size ${MAX_FACTS_KB}k;

        ${rules}
        auth_basic papply;
        auth_basic_user_file /etc/nginx/papply-$papply_users;
    }
}
`;
  return { text: content, files: [{ path: FILE, content }] };
}
