import { MAX_CHECK_IN_KB } from '../../contract/check-in.js';
import { INSTALLATION_ENDING } from '../../store/names.js';
import { usage } from '../../system/failure.js';
import { isWebUrl } from '../../system/web/url.js';
import type { Snippet, SnippetInput } from './input.js';

const EXAMPLE = 'https://ops.example.com/check-ins/';
const FILE = '/etc/nginx/conf.d/papply.conf';
const ROOT = '/srv/papply';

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

/** A check-in store in which each machine writes only its own files, and reads none. */
export function nginx({ settings }: SnippetInput): Snippet {
  const url = addressIn(settings.checkIn ?? EXAMPLE);
  const path = url.pathname.replace(/\/*$/, '/');
  const content = `# A store for papply's check-ins. Save this as ${FILE}.
# It needs nginx's dav-ext module: on Debian, libnginx-mod-http-dav-ext.
#   install -d -o www-data ${ROOT}${path}
# Give each machine a login named after its certname, and each reader one too:
#   echo "CERTNAME:$(openssl passwd -6)" >>/etc/nginx/papply-machines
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
        client_max_body_size ${MAX_CHECK_IN_KB}k;

        # A machine may put CERTNAME.json and CERTNAME.ID.installation.
        # All else is for readers.
        set $papply_ending .json;
        if ($uri ~ "(${INSTALLATION_ENDING})$") { set $papply_ending $1; }
        set $papply_users readers;
        set $papply_file $uri;
        if ($request_method = PUT) {
            set $papply_users machines;
            set $papply_file ${path}$remote_user$papply_ending;
        }
        if ($uri != $papply_file) { return 403; }
        auth_basic papply;
        auth_basic_user_file /etc/nginx/papply-$papply_users;
    }
}
`;
  return { text: content, files: [{ path: FILE, content }] };
}
