# Hands each line to hermes-sh from preexec, which sees it with history and
# aliases expanded. A DEBUG trap that sets errexit makes zsh skip a command, so
# one is in force from a refusal until the next prompt.

__hermes_send() {
  [[ -p $__hermes_dir/ask ]] && builtin printf '%s\0' $# "$@" >>$__hermes_dir/ask
}

__hermes_describe() {
  if [[ $1 == command ]]; then
    __hermes_send answer "${aliases[$2]+alias}" "${aliases[$2]-}" "${functions[$2]+$(builtin functions -- $2)}"
  elif (( ${(P)+2} )); then
    __hermes_send answer "-${${(M)${(Pt)2}:#*export*}:+x}" "${(@P)2}"
  else
    __hermes_send answer ''
  fi
}

__hermes_ask() {
  emulate -L zsh
  local __hermes_for __hermes_id=$$.$((++__hermes_count)) __hermes_got
  __hermes_send line $__hermes_id $PWD "$@" || return 0
  while {
    IFS= builtin read -r -d '' __hermes_for && IFS= builtin read -r -d '' __hermes_got &&
      IFS= builtin read -r -d '' __hermes_text && IFS= builtin read -r -d '' __hermes_code
  } <$__hermes_dir/reply; do
    [[ $__hermes_for == $__hermes_id ]] || continue
    if [[ $__hermes_got != (command|variable) ]]; then
      __hermes_verb=$__hermes_got
      return 0
    fi
    __hermes_describe $__hermes_got $__hermes_text
  done
}

__hermes_preexec() {
  builtin setopt localoptions nolocaltraps noksharrays noerrexit noerrreturn noxtrace
  local __hermes_options=
  [[ ! -o globdots ]] || __hermes_options+=globdots:
  [[ ! -o shwordsplit ]] || __hermes_options+=shwordsplit:
  [[ ! -o autocd ]] || __hermes_options+=autocd:
  typeset -g __hermes_verb=stop __hermes_code='return 126' __hermes_status=126
  typeset -g __hermes_text=$'hermes-sh: blocked: this shell has lost its guard; leave it with Ctrl-D\n'
  {
    __hermes_ask "$__hermes_options" whole "$3"
    builtin print -rn -u2 -- "$__hermes_text"
    __hermes_run_code
    typeset -g __hermes_status=$?
  } always {
    if [[ $__hermes_verb != run ]]; then
      __hermes_undo+=$'\n'"trap - DEBUG"$'\n'"$(builtin functions TRAPDEBUG)"
      builtin trap '[[ -n ${funcstack-} ]] || { builtin setopt errexit; return $__hermes_status }' DEBUG
    fi
  }
  return 0
}

__hermes_run_code() { builtin eval "$__hermes_code" }

# Either of the prompt hook and the editor's puts back whatever has been removed.
__hermes_join() {
  emulate -L zsh
  typeset -ga preexec_functions precmd_functions
  # Last, so that nothing runs between a refusal and the line that it skips.
  preexec_functions=(${preexec_functions:#__hermes_preexec} __hermes_preexec)
  (( $precmd_functions[(I)__hermes_prompt] )) || precmd_functions=(__hermes_prompt $precmd_functions)
  if [[ -o zle ]] && ! builtin zle; then
    builtin zmodload zsh/zle zsh/zleparameter
    [[ $widgets[zle-line-finish] == *azhw* && -n $widgets[__hermes_join] ]] || add-zle-hook-widget line-finish __hermes_join
  fi
  return 0
}

__hermes_prompt() {
  local __hermes_ended=$?
  builtin setopt localoptions nolocaltraps noksharrays unset noerrexit noerrreturn noxtrace
  builtin eval "$__hermes_undo"
  typeset -g __hermes_undo=
  __hermes_join
  builtin print -rn -u2 -- "$__hermes_reminder"
  __hermes_send prompt "$PWD" $__hermes_ended
}

typeset -gi __hermes_count=0
autoload -Uz add-zle-hook-widget
# A scheduled call comes after the user's files, whatever they do to the hook arrays.
if ! builtin zmodload zsh/sched zsh/parameter || ! builtin sched +0 __hermes_prompt; then
  builtin print -u2 'hermes-sh: warning: this shell is not governed: its hook did not load'
fi
