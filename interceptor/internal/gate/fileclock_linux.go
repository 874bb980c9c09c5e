package gate

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// fileClock sees to it that what a line makes is stamped later than the line's start.
//
// Files are stamped by a clock that runs up to a tick behind. To allow for that in the comparison
// would take an older file for a new one. So a change that comes within that tick waits for its end.
// The zero value is ready.
type fileClock struct {
	// mustPass is a time that the clock is not yet known to have passed, in nanoseconds since 1970, or zero.
	mustPass atomic.Int64
}

// noteStart is told when a line has begun.
func (c *fileClock) noteStart(began time.Time) {
	for {
		earlier := c.mustPass.Load()
		if earlier >= began.UnixNano() || c.mustPass.CompareAndSwap(earlier, began.UnixNano()) {
			return
		}
	}
}

// await returns once new files are stamped later than every start. It calls beforeWaiting if it must wait.
func (c *fileClock) await(beforeWaiting func()) {
	mustPass := c.mustPass.Load()
	if mustPass == 0 {
		return
	}
	// The tries are few, since the time may have been set back.
	for tries := 0; tries < 50 && !hasFileClockPassed(mustPass); tries++ {
		beforeWaiting()
		time.Sleep(250 * time.Microsecond)
	}
	c.mustPass.CompareAndSwap(mustPass, 0)
}

func hasFileClockPassed(nanoseconds int64) bool {
	var now unix.Timespec
	return unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil || now.Nano() > nanoseconds
}
