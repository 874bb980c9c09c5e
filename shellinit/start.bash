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
elif [[ -r $__hermes_rcfile ]]; then
	builtin source "$__hermes_rcfile"
fi
builtin unset __hermes_via_env __hermes_noprofile __hermes_rcfile

# The user's aliases must not rewrite the hook as it is read.
if builtin shopt -q expand_aliases; then
	builtin shopt -u expand_aliases
	builtin source "$__hermes_dir/hook.bash"
	builtin shopt -s expand_aliases
else
	builtin source "$__hermes_dir/hook.bash"
fi
