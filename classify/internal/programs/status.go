package programs

// Status says which exit statuses a command may have.
type Status struct{ OK, Fail bool }

var (
	success = Status{OK: true}
	failure = Status{Fail: true}
	either  = Status{OK: true, Fail: true}
)

func certainly(ok bool) Status { return Status{OK: ok, Fail: !ok} }

func (s Status) not() Status { return Status{OK: s.Fail, Fail: s.OK} }

func both(a, b Status) Status { return Status{OK: a.OK && b.OK, Fail: a.Fail || b.Fail} }

func anyOf(a, b Status) Status { return both(a.not(), b.not()).not() }
