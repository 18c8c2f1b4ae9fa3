import tweaks from '../ruby/tweaks.rb';
import type { Workspace } from '../workspace.js';
import catalog from './ruby/catalog.rb';
import eyaml from './ruby/eyaml.rb';
import gaps from './ruby/gaps.rb';
import graph from './ruby/graph.rb';
import node from './ruby/node.rb';
import serve from './ruby/serve.rb';
import sources from './ruby/sources.rb';
import values from './ruby/values.rb';
import warmth from './ruby/warmth.rb';

/** serve.rb loads whatever lies beside it. */
const SCRIPTS = { catalog, gaps, graph, node, sources, values, warmth };

/** Writes the compiler's Ruby, and returns the arguments that start it. */
export function putScripts({ put }: Workspace, placeholders: boolean): string[] {
  put('tweaks.rb', tweaks);
  for (const [name, text] of Object.entries(SCRIPTS)) put(`compile/${name}.rb`, text);
  const start = [put('compile/serve.rb', serve), ''];
  if (!placeholders) return start;
  // Puppet asks for each of these.
  for (const name of ['encryptor', 'utils', 'options']) put(`eyaml/hiera/backend/eyaml/${name}.rb`, '');
  const parser = put('eyaml/hiera/backend/eyaml/parser/parser.rb', eyaml);
  return ['-I', parser.slice(0, parser.lastIndexOf('/hiera/')), ...start];
}
