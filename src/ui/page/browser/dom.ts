export function element<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export const now = (): number => Date.now() / 1000;

/** Makes a change that replaces elements, and gives the focus to the one that has taken the focused one's place. */
export function keepingFocus(change: () => void): void {
  const focused = document.activeElement;
  change();
  if (!focused || focused.isConnected) return;
  const heir = document.getElementById(focused.id);
  (heir && !heir.matches(':disabled') ? heir : element('machines-title')).focus({ preventScroll: true });
}

/** What a page says of itself. */
export function pageMetaOf(page: Document): { madeAt: number; staleAfter: number; problems: number } {
  const { madeAt, staleAfter, problems } = page.getElementById('page-meta')?.dataset ?? {};
  return { madeAt: Number(madeAt), staleAfter: Number(staleAfter), problems: Number(problems) };
}
