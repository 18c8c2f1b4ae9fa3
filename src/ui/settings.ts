import type { Raw } from '../settings/kinds.js';
import type { SettingSource } from '../settings/layer.js';
import type { Resolved } from '../settings/resolve.js';
import { formatValue, KEYS, nameOf } from '../settings/schema.js';
import { printable, redact } from '../system/text/text.js';
import { table, titleRow } from './table.js';
import { coloursFor } from './terminal.js';

interface Described {
  file: string;
  settings: Record<string, { value: Raw | boolean | null; source: SettingSource; where: string | null }>;
}

export function describeSettings({ settings, origins }: Resolved): Described {
  const entries = KEYS.map((key) => {
    const { source, where } = origins[key];
    const value = settings[key] === undefined ? null : formatValue(key, settings[key]);
    const shown = Array.isArray(value) ? value.map(redact) : typeof value === 'string' ? redact(value) : value;
    return [nameOf(key), { value: shown, source, where: source === 'default' ? null : where }];
  });
  return { file: settings.configFile, settings: Object.fromEntries(entries) };
}

function valueText(value: Raw | boolean | null): string {
  if (value === null || typeof value !== 'object') return String(value ?? '');
  const items = Array.isArray(value) ? value : Object.entries(value).map((pair) => pair.join('='));
  const isUnclear = (item: string): boolean => item.includes('\n') || (items.length > 1 && item.includes(' '));
  return items.map((item) => (isUnclear(item) ? JSON.stringify(item) : item)).join(' ');
}

export function settingsText({ file, settings }: Described): string {
  const { dim } = coloursFor(process.stdout);
  const rows = Object.entries(settings).map(([name, { value, source, where }]) => {
    const from = source === 'file' ? `file ${where?.split(`${file}, `)[1] ?? ''}` : source;
    const row = [name, from, printable(valueText(value)) || '-'];
    return source === 'default' ? row.map((cell) => dim(cell)) : row;
  });
  const titles = titleRow(['SETTING', 'FROM', 'VALUE']);
  // A value may be copied, so none is folded.
  return `Config file: ${file}\n\n${table([titles, ...rows], Number.POSITIVE_INFINITY)}`;
}
