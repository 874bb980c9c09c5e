# shellcheck shell=bash disable=SC2154
# Hands each finished line to hermes-sh before bash sees it.
#
# Enter is bound to a macro of two private keys. The first runs __hermes_check,
# which binds the second to what Enter used to do, or to nothing. So a line that
# was not allowed is never accepted, whatever history and traps are set to.

__hermes_send() {
	[[ -p $__hermes_dir/ask ]] && builtin printf '%s\0' "$#" "$@" >>"$__hermes_dir/ask"
}

__hermes_describe() {
	if [[ $1 == command ]]; then
		builtin local __hermes_function=
		if builtin declare -F -- "$2" >/dev/null 2>&1; then
			builtin declare -f -- "$2" >|"${__hermes_scratch}definition"
			IFS= builtin read -r -d '' __hermes_function <"${__hermes_scratch}definition" || builtin :
		fi
		__hermes_send answer "${BASH_ALIASES[$2]+alias}" "${BASH_ALIASES[$2]-}" "$__hermes_function"
	elif builtin declare -p -- "$2" >|"${__hermes_scratch}definition" 2>/dev/null; then
		builtin local __hermes_all="$2[@]" __hermes_flags
		IFS=' ' builtin read -r _ __hermes_flags _ <"${__hermes_scratch}definition"
		__hermes_send answer "$__hermes_flags" ${!__hermes_all+"${!__hermes_all}"}
	else
		__hermes_send answer ""
	fi
}

# Sets __hermes_verb, __hermes_text and __hermes_code from the verdict on a line.
__hermes_ask() {
	builtin local __hermes_for TMOUT=
	__hermes_id=$BASHPID.$((++__hermes_count))
	if __hermes_send line "$__hermes_id" "$PWD" "$SHELLOPTS:$BASHOPTS" "$@"; then
		while {
			IFS= builtin read -r -d '' __hermes_for && IFS= builtin read -r -d '' __hermes_verb &&
				IFS= builtin read -r -d '' __hermes_text && IFS= builtin read -r -d '' __hermes_code
		} <"$__hermes_dir/reply"; do
			[[ $__hermes_for == "$__hermes_id" ]] || continue
			[[ $__hermes_verb == command || $__hermes_verb == variable ]] || return 0
			__hermes_describe "$__hermes_verb" "$__hermes_text"
		done
	fi
	__hermes_verb=stop __hermes_code='return 126'
	__hermes_text=$'hermes-sh: blocked: this shell has lost its guard; leave it with Ctrl-D\n'
}

# Prints a line after history expansion, and must run in a subshell. The first
# "history -p" may delete the last entry, taking it for its own; that is put back.
__hermes_expand() {
	builtin local __hermes_entry HISTTIMEFORMAT='' HISTCONTROL='' HISTIGNORE=''
	__hermes_entry=$(\builtin history 1)
	builtin history -p x >/dev/null
	[[ $__hermes_entry == "$(\builtin history 1)" ]] || builtin history -s -- "${__hermes_entry#*[0-9][ *] }"
	builtin history -p -- "$1"
}

__hermes_check() {
	{ builtin local - && builtin set +xve; } 2>/dev/null
	builtin local __hermes_line="$READLINE_LINE" __hermes_expanded
	__hermes_last_word=$2
	builtin bind '"\e[9701;0~": redraw-current-line'
	if ((__hermes_ran > 0)) && [[ ${PROMPT_COMMAND[*]-} == *__hermes_prompt* ]]; then
		# No prompt has come since the last command, so this is its "read -e".
		# Should the text run after all, the backstop judges it.
		builtin unset __hermes_judged
		__hermes_pending=$__hermes_line
		builtin bind "\"\\e[9701;0~\": $1"
		return
	fi
	__hermes_join
	((__hermes_ran == 0)) || __hermes_pending=
	if [[ $- == *H* && $__hermes_line == *["${histchars:-!^}"]* ]] && __hermes_expanded=$(__hermes_expand "$__hermes_line" 2>/dev/null); then
		__hermes_line=$__hermes_expanded
	fi
	__hermes_ask "$__hermes_pending" "$__hermes_line" "${@:3}"
	__hermes_ran=0 __hermes_show=()
	case $__hermes_verb in
	more) __hermes_pending+=$__hermes_line$'\n' ;;
	edit)
		READLINE_LINE+=$'\n' READLINE_POINT=${#READLINE_LINE}
		return
		;;
	run)
		__hermes_pending+=$__hermes_line$'\n' __hermes_judged='' __hermes_show=("$__hermes_text")
		builtin eval -- "$__hermes_code"
		;;
	*)
		if [[ -n $__hermes_pending ]]; then
			# Bash holds the first lines already, and only an interrupt drops them.
			builtin printf '%s' "$__hermes_text" >&2
			__hermes_undo+=$'\n'$(\builtin trap -p INT)
			builtin trap - INT
			builtin kill -INT $$
			return
		fi
		__hermes_replace_line
		;;
	esac
	builtin bind "\"\\e[9701;0~\": $1"
}

# Runs __hermes_code in the line's place, and makes screen and history show the line.
__hermes_replace_line() {
	builtin local __hermes_prompt="${PS1@P}"
	__hermes_prompt=${__hermes_prompt##*$'\n'}
	__hermes_text=$'\e[A\r\e[K'${__hermes_prompt//[$'\1\2']/}${READLINE_LINE//[$'\a\b\r\e']/?}$'\n'$__hermes_text
	if [[ -o history ]]; then
		builtin history -s -- "$READLINE_LINE"
		__hermes_ignored=${HISTIGNORE-} HISTIGNORE=__hermes_instead
		__hermes_code=$'HISTIGNORE=$__hermes_ignored\n'$__hermes_code
	fi
	__hermes_judged='' READLINE_LINE=__hermes_instead READLINE_POINT=0
}

__hermes_instead() {
	builtin printf '%s' "$__hermes_text" >&2
	builtin eval -- "$__hermes_code"
}

# Runs from PS0 for a command that did not come through Enter, as when line
# editing is off. It has only the history to go by.
__hermes_backstop() {
	builtin local __hermes_line="$__hermes_pending"
	if [[ -z $__hermes_line ]]; then
		__hermes_line=$(HISTTIMEFORMAT='' \builtin history 1)
		if [[ $__hermes_line == "$__hermes_last" || ! -o history ]]; then
			builtin printf 'hermes-sh: warning: this line is not governed: it went past the hook, and is not in the history\n' >&2
			return
		fi
		__hermes_line=${__hermes_line#*[0-9][ *] }
	fi
	__hermes_ask whole "$__hermes_line"
	builtin printf '%s' "$__hermes_text" >&2
	[[ $__hermes_verb == run ]] || builtin kill -INT $$
}

__hermes_edit() {
	builtin local __hermes_file="${__hermes_scratch}line.sh"
	builtin printf '%s\n' "$READLINE_LINE" >|"$__hermes_file"
	READLINE_LINE=
	if builtin eval -- "${VISUAL:-${EDITOR:-vi}}"' "$__hermes_file"' </dev/tty; then
		READLINE_LINE=$(<"$__hermes_file")
	fi
}

# Puts the check in front of every key that would hand a line to the shell.
__hermes_bind() {
	[[ -o emacs || -o vi ]] || return 0
	builtin local __hermes_map __hermes_key __hermes_n __hermes_macro
	builtin local __hermes_actions
	__hermes_actions=(accept-line operate-and-get-next insert-comment)
	for __hermes_map in emacs vi-insert vi-command; do
		for __hermes_n in 0 1 2; do
			builtin bind -m $__hermes_map -x "\"\\e[9700;$__hermes_n~\": __hermes_check ${__hermes_actions[__hermes_n]} \"\$_\" \"\$@\" && : \"\$__hermes_last_word\""
		done
		builtin bind -m $__hermes_map -x '"\e[9702;0~": __hermes_edit'
		builtin bind -m $__hermes_map -p >|"${__hermes_scratch}bindings"
		while IFS= builtin read -r __hermes_key; do
			case $__hermes_key in
			'#'* | *'[9701;'*) continue ;;
			*': accept-line') __hermes_macro='\e[9700;0~' ;;
			*': operate-and-get-next') __hermes_macro='\e[9700;1~' ;;
			*': insert-comment') __hermes_macro='\e[9700;2~' ;;
			*'edit-and-execute-command') __hermes_macro='\e[9702;0~\e[9700;0~' ;;
			*) continue ;;
			esac
			builtin bind -m $__hermes_map "${__hermes_key%: *}: \"$__hermes_macro\\e[9701;0~\""
		done <"${__hermes_scratch}bindings"
	done
	# Bash binds vi's v without a name, so it is not in the list.
	builtin bind -m vi-command '"v": "\e[9702;0~\e[9700;0~\e[9701;0~"'
}

# Adds the hooks to PROMPT_COMMAND and PS0 again, if something has replaced those.
__hermes_join() {
	if [[ ${PROMPT_COMMAND[*]-} != *__hermes_prompt* ]]; then
		if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
			PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}
			PROMPT_COMMAND+=(__hermes_prompt)
		else
			PROMPT_COMMAND[0]=$'__hermes_prompt\n'${PROMPT_COMMAND[0]-}
		fi
	fi
	if [[ ${__bp_preexec_interactive_mode+loaded} ]]; then
		# bash-preexec takes the first command after a prompt for the user's, which
		# would be this hook. It is armed from PS0 instead, once a line is accepted.
		# shellcheck disable=SC2317 # bash-preexec calls it.
		__bp_interactive_mode() { builtin :; }
		__bp_preexec_interactive_mode='' __hermes_arm=__bp_preexec_interactive_mode=1
	fi
	if [[ ${PS0-} != *__hermes_judged* ]] && builtin shopt -q promptvars; then
		# shellcheck disable=SC2016 # The prompt expands it.
		PS0='${__hermes_show[__hermes_arm,__hermes_ran++]-}${__hermes_judged-$(__hermes_backstop)}'${PS0-}
	fi
}

__hermes_prompt() {
	{ builtin local __hermes_status="$?" - && builtin set +xve; } 2>/dev/null
	builtin eval -- "$__hermes_undo"
	__hermes_join
	case $__hermes_pending in
	*bind* | *source* | *eval* | *'set '* | '. '*) __hermes_rebind=yes ;;
	esac
	if [[ -n $__hermes_rebind ]]; then
		__hermes_bind 2>/dev/null
	elif [[ -o emacs || -o vi ]]; then
		builtin bind '"\C-m": "\e[9700;0~\e[9701;0~"' '"\C-j": "\e[9700;0~\e[9701;0~"'
	fi
	[[ -o emacs || -o vi ]] || __hermes_last=$(HISTTIMEFORMAT='' \builtin history 1)
	__hermes_undo='' __hermes_pending='' __hermes_rebind='' __hermes_ran=0 __hermes_show=()
	builtin unset __hermes_judged
	builtin printf '%s' "$__hermes_reminder" >&2
	__hermes_send prompt "$PWD" "$__hermes_status"
	return "$__hermes_status"
}

__hermes_count=0 __hermes_arm=0 __hermes_ran=0 __hermes_pending='' __hermes_undo='' __hermes_last='' __hermes_rebind=yes __hermes_show=()
: "${__hermes_dir:?}" "${__hermes_reminder=}"
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
	__hermes_join
else
	builtin printf 'hermes-sh: warning: this shell is not governed: bash %s is older than 4.4\n' "$BASH_VERSION" >&2
fi
