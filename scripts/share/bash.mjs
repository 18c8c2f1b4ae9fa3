// Completion for bash. It does not need the bash-completion package, and starts no process.
import { choicesOf, entriesOf, flagsOf, quote, spellings } from './cli.mjs';

const list = (words) => quote(words.join(' '));

function commandCase(command) {
  const { name, args } = command;
  const flags = flagsOf(command);
  const values = flags
    .filter(({ needsValue }) => needsValue)
    .map(
      (flag) => `        ${spellings(flag).join('|')}) words=${list(flag.choices ?? [])} paths=${flag.paths ?? ''} ;;`,
    );
  const offered = flags.flatMap(spellings).filter((spelling) => spelling.startsWith('--'));
  return [
    `    ${quote(name)})`,
    '      case $previous in',
    ...values,
    `        *) words=${list(choicesOf(args[0]) ?? [])} flags=${list(offered)} ;;`,
    '      esac ;;',
  ].join('\n');
}

export function bashCompletion({ commands, menus }) {
  const menuCases = [...menus].map(
    ([name, menu]) =>
      `    ${quote(name)}) words=${list(entriesOf(menu).map(([word]) => word))} flags='--help${name ? '' : ' --version'}' ;;`,
  );
  return `# Completion for papply, generated from its command definitions.
_papply() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD - 1]} command= words= flags= paths= word
  COMPREPLY=()
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=\${COMP_WORDS[COMP_CWORD - 2]}
  fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    # What follows is Puppet's.
    [[ $word != -- ]] || return 0
    case $command in ${[...menus.keys()].map(quote).join('|')}) command+=\${command:+ }$word ;; esac
  done

  case $command in
${[...menuCases, ...commands.map(commandCase)].join('\n')}
  esac

  if [[ $paths == file ]]; then
    compopt -o default
  elif [[ $paths == dir ]]; then
    compopt -o dirnames
  else
    [[ $current != -* && -n $words ]] || words+=" $flags"
    for word in $words; do [[ $word != "$current"* ]] || COMPREPLY+=("$word"); done
  fi
}
complete -F _papply papply
`;
}
