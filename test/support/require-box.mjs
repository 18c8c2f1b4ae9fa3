// Importing this ends the process, anywhere but on a throwaway machine.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

if (spawnSync(fileURLToPath(new URL('require-box', import.meta.url)), { stdio: 'inherit' }).status !== 0)
  process.exit(1);
