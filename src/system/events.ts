/**
 * `step` starts something that takes a while, and `done` ends it. `output` is a line that Puppet printed,
 * and `complaint` one of its warnings or errors. A `refusal` says why a run is not being made now.
 * `code` quotes a line of a manifest, which may hold a password, so only a terminal gets it.
 */
export type EmitKind =
  'step' | 'done' | 'notice' | 'warning' | 'error' | 'refusal' | 'debug' | 'output' | 'complaint' | 'code';

/** The notices that doctor acts on come with their facts. */
type EventFacts =
  | { about: 'first-contact'; host: string; key: string }
  | { about: 'ignored-directives'; message: string; hint: string };

/** Modules print nothing themselves: they report progress through this. */
export type Emit = (kind: EmitKind, text: string, facts?: EventFacts) => void;

export interface Io {
  /** Aborts with a Failure as its reason. */
  signal: AbortSignal;
  emit: Emit;
  /** If the reader of the events has fallen behind, a promise that it has caught up. */
  backlog?: () => Promise<void> | undefined;
}

const LABELS: Partial<Record<EmitKind, string>> = {
  notice: 'Notice: ',
  warning: 'Warning: ',
  error: 'Error: ',
  debug: 'Debug: ',
};

/** An event as a line of a log. */
export function logLine(kind: EmitKind, text: string): string {
  return `${LABELS[kind] ?? ''}${text}`;
}

/** The same Io, deaf to signals: for the clean-up that follows one. */
export function unstoppable(io: Io): Io {
  return { ...io, signal: new AbortController().signal };
}

/** For a part of some work that shows its own progress. */
export function withoutSteps(io: Io): Io {
  return { ...io, emit: (kind, text) => io.emit(kind === 'step' ? 'debug' : kind, text) };
}
