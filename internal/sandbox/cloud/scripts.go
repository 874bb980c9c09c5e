package cloud

import (
	"fmt"

	"github.com/hermes-sh/hermes-sh/internal/sandbox"
)

// This file has the sh that runs a job in the sandbox. The job is detached from the call that
// starts it and keeps its streams in files, so any call can be cut off and made again.
//
// Its folder holds out, err and ask, which only grow; STREAM.N for each chunk of input that
// waits; pid and tty once it runs; and status once it has ended.

// supervisor takes the job's folder, its body, the lines for a hook, and the line that runs the body.
const supervisor = `rm -f "$0"; cd %s || exit
printf %%s %s >body
feed() {
	n=0
	exec 3<>"$1.wake"
	while :; do
		until [ -e "$1.$n" ]; do read -r _ <&3; done
		[ -s "$1.$n" ] && cat "$1.$n" || return
		rm -f "$1.$n"
		n=$((n + 1))
		: >"$1.taken.$n"
	done
}
%s
feed in | {
	(%s) >>out 2>>err
	echo $? >ending
	mv ending status
	kill 0
}
`

const (
	withoutTerminal = "exec setsid sh body"
	withTerminal    = "SHELL=/bin/sh exec script -qefc 'exec sh body' /dev/null"
)

// body returns the script that becomes the job.
func body(j sandbox.Job, env []string, size sandbox.Size) string {
	script := "rm -f body\n"
	if j.Terminal {
		script += fmt.Sprintf("tty >tty; stty rows %d cols %d\n", size.Rows, size.Columns)
	}
	return script + fmt.Sprintf("echo $$ >pid\nmkdir -p %[1]s && cd %[1]s || exit 126\nexec env %s\n",
		sandbox.Quote(j.Dir), sandbox.Quote(append(append(env, j.Path), j.Args[1:]...)...))
}

// starts takes the folder. Only the call that makes it starts the job, so that never runs twice.
const starts = `if mkdir -m 700 %[1]s 2>/dev/null; then
	cd %[1]s && touch out err ask && mkfifo in.wake reply.wake && setsid -f sh %[1]s.sh </dev/null >/dev/null 2>&1
else
	[ -d %[1]s ]
fi
`

// mostAtOnce is how much of a stream one look returns.
const mostAtOnce = 512 << 10

// looks takes the folder, how much of each stream is known, and mostAtOnce. It waits some seconds
// for news. Then it prints the status, if there is one, and a line for each stream.
const looks = `cd %[1]s || exit
i=0 pause=0.01
while [ ! -e status ] && [ "$(stat --printf '%%s ' out err ask)" = '%[2]d %[3]d %[4]d ' ] && [ $i -lt 150 ]; do
	sleep $pause
	i=$((i + 1))
	[ $i -lt 30 ] || pause=0.1
done
echo "status=$(cat status 2>/dev/null)"
rest() { tail -c +$(($2 + 1)) "$1" | head -c %[5]d | base64 -w0; echo; }
rest out %[2]d; rest err %[3]d; rest ask %[4]d
`

// chunksAhead is how many chunks of input may wait in the sandbox.
const chunksAhead = 8

// gives takes the folder, a stream, a chunk's number, the number that must have been taken
// first, and a line that makes the chunk's file. It prints "full" if it must be made again later.
const gives = `cd %[1]s || exit
i=0
until [ %[4]d -le 0 ] || [ -e %[2]s.taken.%[4]d ] || [ -e status ]; do
	[ $((i += 1)) -lt 100 ] || { echo full; exit; }
	sleep 0.05
done
%[5]s
[ ! -e %[1]s.%[2]s.%[3]d ] || mv %[1]s.%[2]s.%[3]d %[2]s.%[3]d
echo 1<>%[2]s.wake
`

// signals takes the folder and a signal's name.
const signals = `cd %[1]s 2>/dev/null && {
	i=0
	until [ -s pid ] || [ -e status ] || [ $((i += 1)) -gt 100 ]; do sleep 0.05; done
	[ -e status ] || kill -s %[2]s -- "-$(cat pid)" 2>/dev/null
}
true
`

// resizes takes the folder, the rows and the columns.
const resizes = `stty -F "$(cat %s/tty)" rows %d cols %d`

// clears takes the folder, and that of a hook or nothing.
const clears = "rm -rf %[1]s %[1]s.* %[2]s\n"
