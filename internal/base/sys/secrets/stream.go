package secrets

import "io"

// Stream masks a text that comes in pieces, in constant memory. It holds back only an end that may be
// the beginning of a secret, so a value that is split between two pieces is found.
type Stream struct {
	// Finder may be replaced between two writes.
	Finder *Finder
	Out    io.Writer

	// rest is the end of the text so far. The search goes on at resumeAt, and all before passed has been written.
	rest             []byte
	resumeAt, passed int
	// heldFrom is where the end begins that may be the beginning of a secret.
	heldFrom int
	masked   []byte
}

// context is how much of what has been passed on is kept, to tell whether a token starts a word.
const context = 2

// Write implements [io.Writer].
func (s *Stream) Write(piece []byte) (int, error) { return len(piece), s.mask(piece, false) }

// Close writes what has been held back.
func (s *Stream) Close() error { return s.mask(nil, true) }

func (s *Stream) mask(piece []byte, isWhole bool) error {
	s.rest = append(s.rest, piece...)
	s.masked = s.masked[:0]
	finder, searched := s.Finder.withThoseIn(s.rest), s.resumeAt
	m, isFound := finder.next(s.rest, searched, isWhole)
	for ; isFound; m, isFound = finder.next(s.rest, searched, isWhole) {
		s.masked = append(s.masked, s.rest[s.passed:max(s.passed, m.Start)]...)
		s.masked = append(s.masked, m.Mask()...)
		s.passed, searched = max(s.passed, m.End), m.End
	}
	heldFrom, resumeAt := m.Start, m.Start
	if finder.digests != nil && !isWhole {
		heldFrom = min(heldFrom, finder.digests.unfinishedIn(s.rest, searched))
		// The last few bytes go out, but are searched again. If they begin a secret, its rest is still masked.
		resumeAt = min(heldFrom, max(searched, len(s.rest)-shortest+1))
	}
	out := s.rest[s.passed:max(s.passed, heldFrom)]
	s.passed += len(out)
	if len(s.masked) > 0 {
		s.masked = append(s.masked, out...)
		out = s.masked
	}
	err := s.write(out)
	dropped := max(resumeAt-context, 0)
	s.rest = s.rest[:copy(s.rest, s.rest[dropped:])]
	s.resumeAt = resumeAt - dropped
	s.heldFrom = heldFrom - dropped
	s.passed -= dropped
	return err
}

func (s *Stream) write(out []byte) (err error) {
	if len(out) > 0 {
		_, err = s.Out.Write(out)
	}
	return err
}

// harmlessStart is the length of a beginning that gives no secret away. Ordinary text often ends in such a one.
const harmlessStart = 5

// CanRelease reports whether a few bytes are held back that [Stream.Release] would write.
func (s *Stream) CanRelease() bool {
	return s.passed < len(s.rest) && len(s.rest)-s.heldFrom <= harmlessStart
}

// Release writes those bytes, for a writer that has paused, as at a prompt. Should they turn out to begin a secret,
// its rest is still masked.
func (s *Stream) Release() error {
	if !s.CanRelease() {
		return nil
	}
	held := s.rest[s.passed:]
	s.passed = len(s.rest)
	return s.write(held)
}
