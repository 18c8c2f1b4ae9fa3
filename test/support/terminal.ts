import { onTestFinished, vi } from 'vitest';

/** For the rest of this test, text is made for a terminal of 80 columns with no colours. */
export function pretendTerminal() {
  const { isTTY, columns } = process.stdout;
  Object.assign(process.stdout, { isTTY: true, columns: 80 });
  vi.stubEnv('NO_COLOR', '1');
  onTestFinished(() => {
    Object.assign(process.stdout, { isTTY, columns });
    vi.unstubAllEnvs();
  });
}
