// Package interceptor holds the ways in: each gets hold of a command before it
// runs, has the guard decide it, and then runs it or reports the refusal.
//
// [Shell] stands in for a shell: -c, a script, commands on stdin, or an
// interactive session. [Run] governs a program and all that it starts. [Hook]
// answers an agent's pre-tool hook. Each returns the process's exit status, and
// may replace the process instead of returning.
//
// With a backend set, the real shell or the program starts in a sandbox. Judging,
// asking and saving still happen outside it, in the process that started it.
package interceptor
