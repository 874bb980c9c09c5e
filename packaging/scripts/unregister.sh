#!/bin/sh
# Takes hermes-sh off the list of login shells, and moves each account that has it
# to bash, or those could not log in again. It also takes out the hooks that hold for every user.
set -e

# dpkg says "remove" and rpm 0. Anything else is an upgrade.
case $1 in
remove | 0) ;;
*) exit 0 ;;
esac

other=/bin/bash
[ -x "$other" ] || other=/bin/sh
grep -E ':(/usr)?/bin/hermes-sh$' /etc/passwd | while IFS=: read -r account _; do
	usermod --shell "$other" "$account"
	echo "hermes-sh: the login shell of $account is now $other"
done
[ ! -e /etc/shells ] || sed -i '\|^/usr/bin/hermes-sh$|d' /etc/shells

for agent in claude-code codex gemini copilot qwen-code droid cursor; do
	/usr/bin/hermes-sh init "$agent" --system --remove >/dev/null || echo "hermes-sh: the managed hook of $agent is still there"
done
cat <<'END'
hermes-sh: an agent that still has its hook refuses every call from now on.
  Each user can go on without it:  mkdir -p ~/.hermes/sh/uninstalled
  To take the hooks out, install hermes-sh again and run:  hermes-sh uninstall
END
