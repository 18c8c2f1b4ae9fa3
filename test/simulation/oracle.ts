// What must never happen. It keeps its own books of what really went wrong, and uses none of papply's rules.
import { README, short } from './code.js';
import { INTERVAL } from './machine.js';

const STALE = 3 * INTERVAL;

export class Violation extends Error {}

const has = ({ line }, change) => line.some((each) => each.change === change);
const provedBy = (hosts) => hosts.filter(({ standing }) => standing === 'proved').map(({ host }) => host);
const codeIn = ({ edits }) => edits.filter((file) => file !== README);

/**
 * An incident is a `culprit` commit that went wrong on a `machine` while that had the commit `seen`. `others` are the
 * changes that the machine got along with it, which it cannot tell from the culprit.
 */
export class Oracle {
  #incidents = [];
  #books = new Map();
  /** Orders the incidents and the check-ins. */
  #moment = 0;

  constructor(world) {
    this.world = world;
  }

  /** `on` is the commit that it last applied, `had` all in their order, and `wellOn` the good ones, newest first. */
  #of(machine) {
    if (!this.#books.has(machine))
      this.#books.set(machine, { had: [], rejected: [], wellOn: [], soaked: {}, lastSent: 0 });
    return this.#books.get(machine);
  }

  cloned(machine, twin) {
    this.#books.set(twin, { ...this.#of(machine), lastSent: 0 });
  }

  /** What the world knows of a check-in. */
  sends(machine) {
    const books = this.#of(machine);
    books.lastSent = ++this.#moment;
    const life = { from: machine.firstCheckIn, to: this.world.now };
    return {
      machine,
      moment: this.#moment,
      life,
      skew: machine.skew,
      goodOn: books.streak?.commit,
      ranAt: books.ranAt,
    };
  }

  /** What `commit` has, and the last one that ran well before it lacks. */
  #newTo(machine, commit) {
    const { wellOn, rejected } = this.#of(machine);
    const base = wellOn.find((each) => each !== commit && !rejected.some((change) => has(each, change)));
    const unknown = commit.line.filter((each) => !base?.line.includes(each));
    // One that is only reworded has a new name, and changes no file.
    return unknown.map((each) => (base && has(base, each.change) ? { ...each, edits: [] } : each));
  }

  /** What the last commit that ran well had, and a forced push has taken away. */
  #lostTo(machine, commit) {
    const base = this.#of(machine).wellOn.find((each) => each !== commit);
    return base?.line.filter(({ change }) => !has(commit, change)) ?? [];
  }

  #report(machine, kind, culprit, seen, more) {
    this.world.note(kind);
    const incident = {
      machine,
      kind,
      culprit,
      seen,
      others: this.#newTo(machine, seen),
      lost: this.#lostTo(machine, seen),
      ...more,
    };
    this.#incidents.push(incident);
    return incident;
  }

  starts(machine) {
    this.#of(machine).runBegan = ++this.#moment;
  }

  begins(machine, commit, { isPinned, isOnline, rollback }) {
    const books = this.#of(machine);
    const moment = books.runBegan;
    if (!isPinned && isOnline) this.#assertNotHeld(machine, commit);
    if (rollback) this.world.note('went back by itself');
    books.mustLeave = false;
    const wasHealthy = machine.unhealthyFiles().length === 0;
    const ends = ({ failures, failed, completed, isKilled, isUntouched }) => {
      const broken = isUntouched
        ? []
        : machine.unhealthyFiles().filter((file) => machine.disk[file] === commit.tree[file]);
      const all = [...failures, ...broken.map((file) => ({ file, kind: 'breaks the check' }))];
      if (isKilled) books.ranAt = this.world.now + machine.skew;
      const isWell = completed && !isKilled && failed === 0 && machine.unhealthyFiles().length === 0;
      const how = all.map(({ file, kind }) => `${file} ${kind}`).join(', ') || (isWell ? 'well' : 'badly, by accident');
      this.world.tell(`  ${machine} ${rollback ? 'goes back to' : 'runs'} ${short(commit)}: ${how}`);
      for (const { file, kind } of all) {
        const culprit = commit.line.findLast(({ edits }) => edits.includes(file));
        this.#report(machine, kind, culprit, commit, { moment, wasWell: books.wellOn.includes(commit), isKilled });
      }
      const [before] = books.wellOn;
      // A commit whose last run went badly is nothing to go back to.
      if (isWell || commit === before) books.hasWayBack = isWell;
      const isPlainBreak =
        wasHealthy && broken.length > 0 && completed && !isKilled && books.hasWayBack && !books.hasDetoured;
      if (machine.autoRollback && !isPinned && isPlainBreak && before !== commit && commit.line.includes(before))
        books.mustLeave = true;
      books.hasDetoured ||= isPinned || rollback;
      if (!isUntouched) Object.assign(books, { on: commit, had: [...books.had, commit] });
      if (!isWell || books.streak?.commit !== commit) books.streak = undefined;
      if (isWell) this.#ranWell(machine, commit);
    };
    return { ends };
  }

  #ranWell(machine, commit) {
    const [books, { now }] = [this.#of(machine), this.world];
    books.wellOn = [commit, ...books.wellOn.filter((each) => each !== commit)];
    books.streak = { commit, since: books.streak?.since ?? now, until: now };
    books.soaked = { ...books.soaked, [commit.id]: Math.max(books.soaked[commit.id] ?? 0, now - books.streak.since) };
    // A run with nothing to refresh shows nothing of a refresh, and no run shows that a person was wrong.
    this.#answer(machine, commit, ({ kind }) => kind !== 'fails to refresh' && kind !== 'is rolled back');
  }

  #answer(machine, commit, applies) {
    this.#incidents = this.#incidents.filter(
      (each) => !(each.machine === machine && has(commit, each.culprit.change) && applies(each)),
    );
  }

  lifts(machine, commit) {
    this.world.note('lifted');
    this.#answer(machine, commit, ({ kind }) => kind === 'fails to refresh' || kind === 'is rolled back');
  }

  hasRun(machine) {
    const books = this.#of(machine);
    books.ranAt = this.world.now + machine.skew;
    if (books.mustLeave) throw new Violation(`${machine} stays on ${short(books.on)}, which broke its check.`);
  }

  /** A person who names no commit means the code that came last. */
  rejects(machine, commit, { isNamed, isOffline }) {
    const books = this.#of(machine);
    books.hasDetoured = true;
    const isOld = ({ change }) => books.wellOn.some((each) => each !== commit && has(each, change));
    const isChanged = (file) => books.wellOn.every((each) => each === commit || each.tree[file] !== commit.tree[file]);
    const culprit = isNamed ? commit : commit.line.findLast((each) => !isOld(each) && codeIn(each).some(isChanged));
    if (!culprit) return { succeeds() {} };
    const seen = books.on?.line.includes(culprit) ? books.on : culprit;
    if (seen.change !== culprit.change) this.world.note('rollback of a commit under others');
    const moment = ++this.#moment;
    const incident = this.#report(machine, 'is rolled back', culprit, seen, {
      moment,
      ...(isNamed && { others: [], lost: [] }),
    });
    books.rejected = [...books.rejected, culprit.change];
    const from = books.on;
    const succeeds = () => {
      if (!books.on || !this.#isOpen(incident, books.on)) return;
      // Leaving the very commit that it is on asks no server. The next run that reaches one must put it right.
      const isBlind = from === commit || isOffline;
      const cameFirst = books.had.indexOf(books.on) < [...books.had, commit].indexOf(commit);
      if (isBlind && cameFirst && !commit.line.includes(books.on))
        this.world.note('exception: with no server, a rollback took an earlier release for an ancestor');
      else throw new Violation(`${machine} is on ${short(books.on)}, which has the change that it rolled back.`);
    };
    return { succeeds };
  }

  /** Whether `tip` has the culprit, and no commit since has changed one of its files, or said that it fixes it. */
  #isOpen({ culprit, seen }, tip) {
    return has(tip, culprit.change) && !this.#isAnswered(culprit, seen, tip);
  }

  #isAnswered(commit, seen, tip) {
    const files = codeIn(commit);
    const answers = ({ edits, fixes }) => fixes.includes(commit.change) || edits.some((file) => files.includes(file));
    return tip.line.some((each) => !has(seen, each.change) && answers(each));
  }

  #assertNotHeld(machine, commit) {
    const isHeld = (each) => each.machine === machine && each.kind === 'is rolled back' && this.#isOpen(each, commit);
    for (const incident of this.#incidents.filter(isHeld)) {
      if (this.#isOtherAnswered(incident, commit)) continue;
      throw new Violation(`${machine} applies ${short(commit)}, which has the change that it rolled back.`);
    }
  }

  #isOtherAnswered({ others, lost, seen }, tip) {
    const isGone = (other) => codeIn(other).length > 0 && !has(tip, other.change);
    return others.some(isGone) || [...others, ...lost].some((other) => this.#isAnswered(other, seen, tip));
  }

  /** What no gate can know. */
  #exceptionFor(incident, tip, hosts) {
    const { machine, moment, kind, wasWell, isKilled } = incident;
    const { now, store } = this.world;
    if (this.#isOtherAnswered(incident, tip)) return 'a change that came with it was answered';
    if (kind === 'fails to refresh' && isKilled) return 'Puppet was killed before it reported the refresh';

    const letters = [...store.files.values()].map(({ letter }) => letter).sort((a, b) => b.moment - a.moment);
    const last = letters.find((each) => each.machine === machine);
    // It must have tried to be heard, unless it had no cause to fear the commit.
    const isUnheard = (this.#of(machine).lastSent > moment || wasWell) && !(last?.moment > moment);
    if (!last) return isUnheard && 'unheard, and the store has nothing from the machine';
    const heir = letters.find((each) => each.machine.name === machine.name);
    const isStale = !(Math.abs(now - last.ranAt) <= STALE) || Math.abs(last.skew) > STALE;
    const isReplaced = heir !== last && last.life.to <= heir.life.from;
    if (isUnheard) {
      if (hosts.some(({ host, excused }) => host === machine.name && excused))
        return 'unheard, and excused by --tolerate';
      if (last.goodOn === tip && !isStale) return 'unheard for less than --stale';
      if (isReplaced) return 'unheard since another machine took its name';
    } else if (kind === 'is rolled back' || !isStale) return undefined;
    if (isReplaced) return 'stale, and silent since another machine took its name';
    const byClock = ({ life, skew }) => [life.from + skew, life.to + skew];
    const [[from, to], [heirFrom, heirTo]] = [byClock(last), byClock(heir)];
    return heir !== last && (to <= heirFrom || heirTo <= from) && 'a wrong clock makes a twin look replaced';
  }

  promotes(tip, hosts) {
    const { code, demands } = this.world;
    const isNew = (each) => !has(code.production, each.culprit.change) && this.#isOpen(each, tip);
    for (const incident of this.#incidents.filter(isNew)) {
      const { machine, kind, culprit } = incident;
      if (demands.ignoredHosts.some((label) => label.split('/')[0] === machine.name)) continue;
      const exception = this.#exceptionFor(incident, tip, hosts);
      if (!exception) throw new Violation(`Production got ${short(culprit)}, which ${kind} on ${machine}.`);
      this.world.note(`exception: ${exception}`);
    }
    if (provedBy(hosts).length < demands.minHosts) throw new Violation(`Too few machines proved ${short(tip)}.`);
  }

  /** Each machine that is said to have proved a commit must have had it good for the whole soak, in real time. */
  judges(tip, hosts) {
    const hasSoaked = ([, { soaked }]) => soaked[tip.id] >= this.world.demands.soak;
    const soakedOn = [...this.#books].filter(hasSoaked).map(([{ name }]) => name);
    const count = (names, name) => names.filter((each) => each === name).length;
    const early = provedBy(hosts).find((name, _, names) => count(names, name) > count(soakedOn, name));
    if (early) throw new Violation(`${short(tip)} counts as proved on ${early}, before the end of its soak.`);
  }

  commitOn = (machine) => this.#of(machine).on;
}
