import type { Change } from '../contract/run-record.js';

/** The level, and then the stage, classes and defined types around a resource, as in `Error: /Stage[main]/Nginx/`. */
const LEAD = /^\w+: (?:\/(?:[A-Z][\w:]*(?:\[[^\]]*\])?\/)+(?=[A-Z][\w:]*\[))?/;

/** `Service[nginx]/ensure: ensure changed 'stopped' to 'running'`. */
export function changeText({ resource, property, message }: Change): string {
  return `${resource}${property ? `/${property}` : ''}: ${message}`;
}

/** The first line of an entry of Puppet's log, spelt as `changeText` would if it is about a change. */
export function asChangeText(line: string): string {
  return line.replace(LEAD, '').replace(']: Could not evaluate: ', ']: ');
}
