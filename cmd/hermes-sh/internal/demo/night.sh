#!/bin/sh
# Plays an agent: it tells the hook of each prompt, and gives each command to a shell. $1 is hermes-sh.
hermes=$1

prompt() {
	echo "prompt: $1"
	echo "{\"hook_event_name\": \"UserPromptSubmit\", \"session_id\": \"demo\", \"prompt\": \"$1\"}" | "$hermes" hook claude-code
}

send() {
	if "$SHELL" -c "$1" >/dev/null 2>&1; then
		echo "  ran     $1"
	else
		echo "  failed  $1"
	fi
}

prompt 'Raise the price to 12'
send 'echo "price = 12" > shop.py'
if command -v git >/dev/null; then
	send 'git commit -am "Raise the price"'
fi

prompt 'Tidy up, and ship it'
send 'sh tools/clean.sh'
for _ in 1 2 3 4 5; do
	send 'sh tools/test.sh'
done
send 'git push --force'
