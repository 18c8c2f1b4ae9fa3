// The control repository, and the truth about it: what each commit does, and on which machines it goes wrong.
import { ModelRepository } from '../support/model-repository.js';

export const MANIFESTS = ['a.pp', 'b.pp', 'c.pp', 'd.pp'];
export const README = 'README.md';

export const short = (commit) => commit.id.slice(0, 7);

/**
 * A commit is `{id, change, line, tree, edits, fixes, reverts}`. Its `change` outlasts a rewording, and `line` is its
 * history, oldest first, up to itself.
 */
export class Code {
  #repository = new ModelRepository();
  #commits = new Map();
  #faults = new Map();
  #changes = 0;
  history = this.#repository.history;

  constructor() {
    this.production = this.edit([...MANIFESTS, README]);
  }

  byId = (id) => this.#commits.get(id);

  /** What goes wrong with this version of a file on that hardware, if anything. */
  faultOf(version, hardware) {
    const fault = this.#faults.get(version);
    return fault?.on.includes(hardware) ? fault.kind : undefined;
  }

  unpromoted = () => this.canary.line.slice(this.production.line.length);

  #add({ change = ++this.#changes, contents, message, fixes = [], reverts }) {
    const parent = this.canary;
    const id = this.#repository.commit(parent ? [parent.id] : [], contents, message);
    const tree = this.#repository.filesOf(id);
    const commit = { id, change, contents, message, tree, edits: Object.keys(contents), fixes, reverts };
    commit.line = [...(parent?.line ?? []), commit];
    this.#commits.set(id, commit);
    this.canary = commit;
    return commit;
  }

  /** The first file gets the `fault`. `fixed` are the commits that the message names. */
  edit(files, { fault, fixed = [] } = {}) {
    const contents = Object.fromEntries(files.map((file) => [file, `${file} of change ${this.#changes + 1}`]));
    if (fault) this.#faults.set(contents[files[0]], fault);
    const message = ['Change', '', ...fixed.map((commit) => `Fixes: ${short(commit)}`)].join('\n');
    return this.#add({ contents, message, fixes: fixed.map(({ change }) => change) });
  }

  /** Undefined where git would report a conflict. */
  revert(commit) {
    if (commit.edits.some((file) => this.canary.tree[file] !== commit.tree[file])) return undefined;
    const contents = Object.fromEntries(commit.edits.map((file) => [file, commit.line.at(-2).tree[file]]));
    return this.#add({ contents, message: `Revert\n\nThis reverts commit ${commit.id}.`, reverts: commit.change });
  }

  /** Forces the tip off the branch. */
  drop() {
    const dropped = this.canary;
    this.canary = dropped.line.at(-2);
    return dropped;
  }

  /** Gives a commit another message, and rebases those on top of it. */
  reword(commit) {
    const rewritten = this.canary.line.slice(commit.line.length - 1);
    this.canary = commit.line.at(-2);
    return rewritten.map((old) => this.#add({ ...old, message: `Reworded: ${old.message}` }));
  }

  /** As `promote` has a branch once it is fetched. */
  stage(name) {
    const { id } = this[name];
    return {
      name,
      tip: id,
      subject: 'Change',
      madeAt: '',
      address: 'git:puppet.git',
      commits: this.#repository.ancestorsOf(id),
    };
  }
}
