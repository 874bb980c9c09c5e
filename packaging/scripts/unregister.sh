#!/bin/sh
# Takes hermes-sh off the list of login shells, and moves each account that has it
# to bash, or those could not log in again.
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
