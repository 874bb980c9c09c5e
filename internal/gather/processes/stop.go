package processes

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"
)

const (
	// killTime is how long a killed process may take to go.
	killTime  = 2 * time.Second
	lookEvery = 50 * time.Millisecond
)

// Stop asks the session's processes to end, and kills those that have not after a time of
// grace. What they start meanwhile is ended too. The error names each that is left.
func (s Family) Stop(grace time.Duration) (ended []Process, err error) {
	var told []Process
	failures := map[int]error{}
	began := time.Now()
	left := s.Running()
	for ; len(left) > 0 && time.Since(began) < grace+killTime; left = s.Running() {
		for _, p := range left {
			if !isAmong(p, told) {
				told = append(told, p)
				// A process that is suspended takes its signal only once it goes on.
				failures[p.PID] = errors.Join(syscall.Kill(p.PID, syscall.SIGTERM),
					syscall.Kill(p.PID, syscall.SIGCONT))
			} else if time.Since(began) > grace {
				failures[p.PID] = syscall.Kill(p.PID, syscall.SIGKILL)
			}
		}
		time.Sleep(lookEvery)
	}
	for _, p := range left {
		cause := failures[p.PID]
		if cause == nil {
			cause = errors.New("it is still there")
		}
		err = errors.Join(err, fmt.Errorf("could not end %v: %w", p, cause))
	}
	return slices.DeleteFunc(told, func(p Process) bool { return isAmong(p, left) }), err
}

func isAmong(p Process, list []Process) bool {
	return slices.ContainsFunc(list, func(other Process) bool { return other.PID == p.PID })
}
