import { printable } from '../system/text/text.js';

export type Sample = [labels: Record<string, string | null>, value: number | boolean];

/** One metric in the Prometheus text format. */
export function gauge(name: string, help: string, samples: Sample[]): string[] {
  const line = ([labels, value]: Sample): string => {
    const pairs = Object.entries(labels).map(
      ([label, text]) => `${label}=${JSON.stringify(printable(text ?? '').replace(/[\t\p{Cs}]/gu, ' '))}`,
    );
    return `papply_${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${Number(value)}`;
  };
  return samples.length > 0
    ? [`# HELP papply_${name} ${help}`, `# TYPE papply_${name} gauge`, ...samples.map(line)]
    : [];
}
