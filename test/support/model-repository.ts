/** A repository in memory, which answers what the rules ask of a history. A test compares its answers with git's. */
export class ModelRepository {
  commits = new Map();

  /** Adds a commit with these changes on top of its first parent. A file that is null is deleted. */
  commit(parents, changes, message = 'Change') {
    const id = (this.commits.size + 1).toString(16).padStart(7, 'a').padEnd(40, '0');
    const files = Object.entries({ ...this.filesOf(parents[0]), ...changes }).filter(([, text]) => text != null);
    const ancestors = new Set([id, ...parents.flatMap((parent) => [...this.ancestorsOf(parent)])]);
    this.commits.set(id, { parents, files: Object.fromEntries(files), message, ancestors });
    return id;
  }

  filesOf = (id) => this.commits.get(id)?.files ?? {};
  ancestorsOf = (id) => this.commits.get(id).ancestors;

  differing(from, to) {
    const [a, b] = [this.filesOf(from), this.filesOf(to)];
    return Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);
  }

  #between = (since, tip) => [...this.ancestorsOf(tip)].filter((id) => !this.ancestorsOf(since).has(id));

  history = {
    find: async (name) => (this.commits.has(name) ? name : [...this.commits.keys()].find((id) => id.startsWith(name))),
    parentOf: async (id) => this.commits.get(id).parents[0],
    contains: async (tip, id) => this.ancestorsOf(tip).has(id),
    mergeBase: async (one, other) =>
      [...this.commits.keys()].findLast((id) => [one, other].every((each) => this.ancestorsOf(each).has(id))),
    filesBetween: async (from, to) => this.differing(from, to),
    filesChangedOnTop: async (id, tip) =>
      this.#between(id, tip)
        .filter((each) => this.ancestorsOf(each).has(id) && this.commits.get(each).parents.length === 1)
        .flatMap((each) => this.differing(this.commits.get(each).parents[0], each)),
    log: async (since, tip) =>
      this.#between(since, tip).map((commit) => ({ commit, message: this.commits.get(commit).message })),
  };
}
