# press-tab.zsh SHELL SETUP LINE...: types each LINE and a Tab into an interactive SHELL, and prints what the line became.
zmodload zsh/zpty
shell=$1 setup=$2
shift 2
zpty terminal "TERM=dumb HISTFILE=/dev/null $shell"
zpty -w terminal "$setup; papply() { echo \"<\"\"got>papply \$*</got>\"; }; echo RE''ADY"
zpty -r terminal said '*READY*'
for line; do
  zpty -w terminal "$line"$'\t'
  zpty -r terminal said '*<got>*</got>*'
  said=${said##*<got>}
  print -r -- ${said%%</got>*}
done
zpty -d terminal
