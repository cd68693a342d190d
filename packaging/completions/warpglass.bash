# Completes warpglass in bash.
# shellcheck shell=bash
_warpglass() {
  local i words=() current=${COMP_WORDS[COMP_CWORD]}
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]]; then # The rest is the command to profile.
      if declare -F _command_offset >/dev/null; then
        _command_offset $((i + 1))
      elif ((i + 1 == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
      fi
      return
    fi
    # Bash makes three words of --option=value.
    if [[ ${COMP_WORDS[i]} != = ]]; then words+=("${COMP_WORDS[i]}"); fi
  done
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" complete-word "${words[@]}" "${current#=}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
}
complete -o default -F _warpglass warpglass
