#!/bin/sh
# Lists hermes-sh as a login shell. It runs after an installation or an upgrade.
set -e
shell=/usr/bin/hermes-sh

if ! grep -qsx "$shell" /etc/shells; then
	[ -z "$(tail -c 1 /etc/shells 2>/dev/null)" ] || echo >>/etc/shells
	echo "$shell" >>/etc/shells
fi
