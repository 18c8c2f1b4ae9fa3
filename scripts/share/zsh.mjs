// Completion for zsh, as a file for a folder on $fpath.
import { choicesOf, entriesOf, flagsOf, quote, spellings } from './cli.mjs';

const plain = (text) => text.replace(/\s+/g, ' ').replace(/[\\[\]:]/g, '\\$&');

function action({ choices, paths }) {
  if (choices) return `(${choices.join(' ')})`;
  return { file: '_files', dir: '_files -/' }[paths] ?? ' ';
}

function flagSpecs(flag) {
  const { label, needsValue, repeats, summary } = flag;
  const joiner = label ? (needsValue ? '=' : '=-') : '';
  const value = label ? `${needsValue ? ':' : '::'}${plain(label)}:${action(flag)}` : '';
  return spellings(flag).map((spelling) => {
    const about = spelling === `--no-${flag.name}` ? `The opposite of --${flag.name}` : summary;
    return `${repeats ? '*' : ''}${spelling}${joiner}[${plain(about)}]${value}`;
  });
}

function commandCase(command) {
  const { name, args } = command;
  const argSpecs = args.map(
    (arg) => `${arg.repeats ? '*' : ''}:${plain(arg.summary)}:${action({ choices: choicesOf(arg) })}`,
  );
  const specs = [...flagsOf(command).flatMap(flagSpecs), ...argSpecs].map(quote);
  return `  ${quote(name)})\n    _arguments -S : \\\n      ${specs.join(' \\\n      ')} ;;`;
}

function menuCase([name, menu]) {
  const entries = entriesOf(menu).map(([word, summary]) => quote(`${word}:${summary}`));
  return `  ${quote(name)})\n    menu=(\n      ${entries.join('\n      ')}\n    )\n    _describe command menu ;;`;
}

export function zshCompletion({ commands, menus }) {
  return `#compdef papply
# Completion for papply, generated from its command definitions.
local command=
local -a menu
while ((CURRENT > 2)); do
  case $command in ${[...menus.keys()].map(quote).join('|')}) ;; *) break ;; esac
  command+=\${command:+ }$words[2]
  shift words
  ((CURRENT--))
done

case $command in
${[...[...menus].map(menuCase), ...commands.map(commandCase)].join('\n')}
esac
`;
}
