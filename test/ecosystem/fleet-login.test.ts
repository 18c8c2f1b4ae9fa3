import { expect, test } from 'vitest';
import { useSite } from '../support/site.js';
import { STORE, STORE_CA, STORE_FOLDER, startNginx } from '../support/store.js';

const { machine } = useSite();

test("with a node list, nginx takes any check-in from a machine's login, and lets it do nothing else", async () => {
  await startNginx(machine, ['fleet', 'web1'], '--nodes papply-nodes');
  await machine.write(`${STORE_FOLDER}/index.html`, 'the page');
  await machine.sh(`install -d -o www-data ${STORE_FOLDER}/sub`);
  const answer = (login, method, path) =>
    machine.sh(`curl -so /dev/null -w '%{http_code} %{content_type}' --cacert ${STORE_CA} --path-as-is -X ${method} \
      ${login ? `-u "$(cat /etc/logins/${login})"` : ''} ${method === 'PUT' ? "-d '<html>'" : ''} \
      -H 'Destination: ${STORE}moved.json' '${STORE}${path}'`);

  const names = ['db-1.example.test.0123abcd.installation', 'db-1.example.test.json', 'index.html.json'];
  for (const name of names) {
    expect(await answer('fleet', 'PUT', name), name).toMatch(/^201/);
    expect(await answer('reader', 'GET', name), name).toBe('200 application/json');
  }
  expect(await answer('web1', 'PUT', 'web1.json')).toMatch(/^201/);
  expect(await answer('reader', 'PROPFIND', '')).toMatch(/^207/);
  expect(await answer('reader', 'GET', '')).toBe('200 text/html');

  const notCheckIns = ['index.html', 'a.json.html', 'a.svg', '.json', '.a.json', 'A.json', 'a%20b.json', 'a.json%0A'];
  const elsewhere = ['sub/a.json', 'a.json/', 'a.json/../index.html', 'a.123.installation'];
  const tries = [
    ...[...notCheckIns, ...elsewhere].map((name) => ['fleet', 'PUT', name]),
    ...['GET', 'DELETE', 'MOVE', 'COPY', 'POST', 'PROPFIND'].map((method) => ['fleet', method, 'web1.json']),
    ['fleet', 'PROPFIND', ''],
    ['fleet', 'GET', ''],
    ['fleet', 'MKCOL', 'new.json/'],
    ['reader', 'PUT', 'reader.json'],
    ['reader', 'DELETE', 'web1.json'],
    ['', 'PUT', 'a.json'],
  ];
  for (const each of tries) expect(await answer(...each), each.join(' ')).toMatch(/^40[135]/);
  expect((await machine.sh(`cd ${STORE_FOLDER}; find * -type f | sort`)).split('\n').sort()).toEqual(
    [...names, 'index.html', 'web1.json'].sort(),
  );
  expect(await machine.read(`${STORE_FOLDER}/index.html`)).toBe('the page');
});
