import quickFacts from '../ruby/speed/quick-facts.rb';
import tweaks from '../ruby/speed/tweaks.rb';
import type { Workspace } from '../workspace.js';
import catalog from './ruby/catalog.rb';
import eyaml from './ruby/eyaml.rb';
import finder from './ruby/finder.rb';
import gaps from './ruby/gaps.rb';
import graph from './ruby/graph.rb';
import levels from './ruby/levels.rb';
import lineage from './ruby/lineage.rb';
import lookup from './ruby/lookup.rb';
import node from './ruby/node.rb';
import notifications from './ruby/notifications.rb';
import preload from './ruby/preload.rb';
import redactor from './ruby/redactor.rb';
import serve from './ruby/serve.rb';
import sources from './ruby/sources.rb';
import values from './ruby/values.rb';
import why from './ruby/why.rb';

const SHARED = { node, preload, values, gaps, sources, redactor };
const QUESTIONS = { catalog, graph, lookup, levels, why, finder, lineage, notifications };

/** Writes the compiler's Ruby, and returns the arguments that start it. */
export function putScripts({ put }: Workspace, placeholders: boolean): string[] {
  put('tweaks.rb', tweaks + quickFacts);
  // serve.rb loads whatever lies beside it.
  for (const [name, text] of Object.entries({ ...SHARED, ...QUESTIONS })) put(`compile/${name}.rb`, text);
  const noBytecodeFolder = '';
  const start = [put('compile/serve.rb', serve), noBytecodeFolder];
  if (!placeholders) return start;
  // Puppet asks for each of these.
  for (const name of ['encryptor', 'utils', 'options']) put(`eyaml/hiera/backend/eyaml/${name}.rb`, '');
  const parser = put('eyaml/hiera/backend/eyaml/parser/parser.rb', eyaml);
  return ['-I', parser.slice(0, parser.lastIndexOf('/hiera/')), ...start];
}
