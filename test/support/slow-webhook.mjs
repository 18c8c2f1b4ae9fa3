// A webhook for inside the box: node slow-webhook.mjs FOLDER PORT
// It makes FOLDER/posting when a post begins. If the sender is still there a moment later, it adds the events to
// FOLDER/heard, one a line, and answers after another moment. So a kill can land on either side of the delivery.
import { appendFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

const [folder, port] = process.argv.slice(2);

createServer(async (request, response) => {
  writeFileSync(join(folder, 'posting'), '');
  const { events } = await json(request).catch(() => ({ events: [] }));
  await delay(300);
  if (request.socket.destroyed) return;
  for (const event of events) appendFileSync(join(folder, 'heard'), `${JSON.stringify(event)}\n`);
  await delay(150);
  response.end('ok');
}).listen(Number(port), '127.0.0.1');
