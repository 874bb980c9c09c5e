# shellcheck shell=bash disable=SC1090,SC1091,SC2154
# Reads the start-up files that bash would have read had hermes-sh not named this one.

if [[ -n $__hermes_via_env ]]; then
	# Only in POSIX mode does a login shell read a file of the caller's choice.
	builtin unset ENV
	builtin eval -- "$__hermes_via_env"
fi
if builtin shopt -q login_shell; then
	if [[ -z $__hermes_noprofile ]]; then
		[[ ! -r /etc/profile ]] || builtin source /etc/profile
		if [[ -r ~/.bash_profile ]]; then
			builtin source ~/.bash_profile
		elif [[ -r ~/.bash_login ]]; then
			builtin source ~/.bash_login
		elif [[ -r ~/.profile ]]; then
			builtin source ~/.profile
		fi
	fi
elif [[ -r ${__hermes_rcfile/#\~/"$HOME"} ]]; then
	builtin source "${__hermes_rcfile/#\~/"$HOME"}"
fi

# The user's aliases must not rewrite the hook as it is read.
__hermes_aliases=-u
! \builtin shopt -q expand_aliases || __hermes_aliases=-s
\builtin shopt -u expand_aliases
builtin source "$__hermes_dir/hook.bash" || builtin printf 'hermes-sh: warning: this shell is not governed: its hook did not load\n' >&2
builtin shopt "$__hermes_aliases" expand_aliases
\builtin unset __hermes_via_env __hermes_noprofile __hermes_rcfile __hermes_aliases
