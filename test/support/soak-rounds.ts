// How the soak kills a command, and how it deals out its rounds.
import fc from 'fast-check';
import { expect, test } from 'vitest';

export const SUPPORT = '/opt/checkout/test/support';
export const STAND_IN = `${SUPPORT}/stand-in-puppet.cjs`;
/** The rounds of each kind, with the stand-in and with real Puppet. */
export const ROUNDS = Number(process.env.SOAK_ROUNDS || 1);
export const PUPPET_ROUNDS = Number(process.env.SOAK_PUPPET_ROUNDS || 0);

const SEED = Number(process.env.SOAK_SEED || 1);
const START = '/srv/out/start';
const COUNTING = `NODE_OPTIONS='-r ${SUPPORT}/die-at-write.cjs'`;
const KILLED = 137;

/** What a kill found at work besides papply. */
const SIGHTS = { 'during a git push': /\bgit .*\bpush\b(?!.*--dry-run)/m, 'in the editor': /\/srv\/out\/editor/ };

/**
 * Returns what runs a command and kills it a `share` of the way through. That says what was running, or is false if the
 * command lived. The way begins when the file `from` is made. `shell` gives a script its folder, variables and stdin.
 */
export function killer(machine, shell = (script) => script) {
  const lengths = new Map();

  /** Runs a command to its end, and learns from it how long such a one takes from each file, and how often it writes. */
  async function measure(command, files) {
    const { stdout } = await machine.try(`rm -f ${files.join(' ')}; touch ${START}
      ${shell(`${COUNTING} papply ${command} &>/dev/null`)}
      cat /srv/out/writes; echo; date +%s.%N; stat -c %.9Y ${files.join(' ')}`);
    const [writes, end, ...starts] = stdout.trim().split('\n').map(Number);
    expect(starts, `papply ${command} makes ${files}`).toHaveLength(files.length);
    return { writes, seconds: new Map(files.map((file, index) => [file, end - starts[index]])), uses: 0 };
  }

  /** Half of the kills by the clock come after the file `late` is made, since little else is at stake before. */
  return async (kind, command, { share, how, isLate }, { from = START, late = from, lastWrites = Infinity } = {}) => {
    const length = lengths.get(kind);
    // The machine's speed drifts.
    if (!length || ++length.uses > 20) {
      lengths.set(kind, await measure(command, [from, late]));
      return false;
    }
    const write = length.writes - Math.floor(share * Math.min(length.writes, lastWrites));
    // Most of those come soon after it: on a busy machine, a push or an editor is a small part of the time that is left.
    const [file, part] = isLate && late !== from ? [late, share ** 2] : [from, share];
    const seconds = (part * length.seconds.get(file)).toFixed(3);
    const script =
      how === 'write'
        ? `DIE_AT=${write} ${COUNTING} papply ${command} &>/dev/null`
        : `${SUPPORT}/kill-run.sh ${file} ${seconds} ${how} ${command}`;
    const { code, stdout } = await machine.try(`rm -f ${file}; touch ${START}\n${shell(script)}\nexit $?`);
    return code === KILLED && { sights: Object.keys(SIGHTS).filter((name) => SIGHTS[name].test(stdout)) };
  };
}

/**
 * Adds a test that plays `rounds` of each kind, in turn. `open` sets a machine up and returns the kinds. Each of those
 * kills one command, checks what it left, and returns what `killer` said.
 */
export function soak(title, rounds, open) {
  if (rounds === 0) return;
  test(`${title} (${rounds} of each kind, seed ${SEED})`, { timeout: 300_000 + rounds * 600_000 }, async () => {
    const kinds = Object.entries<(moment) => Promise<{ sights: string[] } | false>>(await open());
    const all = rounds * kinds.length;
    const moment = fc.record({
      thousandths: fc.nat(999),
      how: fc.constantFrom('alone', 'tree', 'write'),
      isLate: fc.boolean(),
    });
    const counts = Object.fromEntries(kinds.map(([kind]) => [kind, { killed: 0, lived: 0 }]));
    let done = 0;
    // A command that ends before its moment is checked all the same, but is no round.
    for (const { thousandths, how, isLate } of fc.sample(fc.noBias(moment), { seed: SEED, numRuns: 20 + all * 3 })) {
      if (done === all) break;
      const [kind, play] = kinds[done % kinds.length];
      const share = thousandths / 1000;
      const died = await play({ share, how, isLate, label: `round ${done}, ${kind}: ${how} at ${share}` });
      for (const name of died ? ['killed', ...died.sights] : ['lived'])
        counts[kind][name] = (counts[kind][name] ?? 0) + 1;
      if (died) done++;
    }
    expect(done).toBe(all);
    console.log(kinds.map(([kind]) => `${kind}: ${JSON.stringify(counts[kind])}`).join('\n'));
  });
}
