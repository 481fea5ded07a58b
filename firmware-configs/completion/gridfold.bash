# Completion for bash. The program says what may come next; failing that, it is a file's name.
# shellcheck shell=bash
_gridfold() {
  mapfile -t COMPREPLY < <(gridfold complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]%%:*}")
}
complete -o default -F _gridfold gridfold
