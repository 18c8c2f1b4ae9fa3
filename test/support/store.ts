import { quote } from './machine.js';

export const STORE = 'https://autoserver:8443/check-ins/';
export const STORE_FOLDER = '/srv/papply/check-ins';
export const STORE_CA = '/etc/ssl/certs/autoserver.pem';
/** The flags with which a reader gets in. */
export const FROM = `--from ${STORE} --ca-file ${STORE_CA} --check-in-token-file /etc/logins/reader`;

/** The settings with which a machine gets in. */
export const checkInSettings = (certname) => ({
  'check-in': STORE,
  'ca-file': STORE_CA,
  'check-in-token-file': `/etc/logins/${certname}`,
});

/**
 * Starts nginx as `papply snippet nginx FLAGS` says to, with a login in /etc/logins for each name and for "reader".
 * With `--nodes`, one name such as "fleet" serves every machine.
 */
export async function startNginx(machine, certnames, flags = '') {
  await machine.install('nginx-light', 'libnginx-mod-http-dav-ext');
  const login = (name, list) =>
    `echo ${quote(`${name}:for-${name}`)} >/etc/logins/${name}
     echo "${name}:$(openssl passwd -6 for-${name})" >>/etc/nginx/papply-${list}`;
  await machine.sh(`rm /etc/nginx/sites-enabled/default; mkdir -m 700 /etc/logins
    papply snippet nginx --check-in ${STORE} ${flags} >/etc/nginx/conf.d/papply.conf
    eval "$(sed -n 's/^# *install /install /p' /etc/nginx/conf.d/papply.conf)"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=autoserver \
      -addext subjectAltName=DNS:autoserver -keyout /etc/ssl/private/autoserver.key -out ${STORE_CA}
    ${certnames.map((name) => login(name, 'machines')).join('\n')}
    ${login('reader', 'readers')}
    chmod 600 /etc/logins/*
    nginx`);
}
