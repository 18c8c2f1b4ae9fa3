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
import notices from './ruby/notices.rb';
import serve from './ruby/serve.rb';
import shown from './ruby/shown.rb';
import sources from './ruby/sources.rb';
import values from './ruby/values.rb';
import warmth from './ruby/warmth.rb';
import why from './ruby/why.rb';

/** serve.rb loads whatever lies beside it. */
const SCRIPTS = {
  catalog,
  finder,
  gaps,
  graph,
  levels,
  lineage,
  lookup,
  node,
  notices,
  shown,
  sources,
  values,
  warmth,
  why,
};

/** Writes the compiler's Ruby, and returns the arguments that start it. */
export function putScripts({ put }: Workspace, placeholders: boolean): string[] {
  put('tweaks.rb', tweaks + quickFacts);
  for (const [name, text] of Object.entries(SCRIPTS)) put(`compile/${name}.rb`, text);
  const noBytecodeFolder = '';
  const start = [put('compile/serve.rb', serve), noBytecodeFolder];
  if (!placeholders) return start;
  // Puppet asks for each of these.
  for (const name of ['encryptor', 'utils', 'options']) put(`eyaml/hiera/backend/eyaml/${name}.rb`, '');
  const parser = put('eyaml/hiera/backend/eyaml/parser/parser.rb', eyaml);
  return ['-I', parser.slice(0, parser.lastIndexOf('/hiera/')), ...start];
}
