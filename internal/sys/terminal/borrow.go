package terminal

import (
	"io"
	"os"
	"os/exec"

	"github.com/creack/pty"

	"github.com/hermes-sh/hermes-sh/prompt"
)

// Borrow gives the screen and the keys to another program until it ends. The
// relay's own program can neither answer it nor read what it shows.
func (r *Relay) Borrow(cmd *exec.Cmd) error {
	r.screen.Lock()
	defer r.screen.Unlock()
	keys, done := make(chan []byte, 256), make(chan struct{})
	defer close(done)
	defer r.lend(nil)
	if !r.lend(keys) {
		return prompt.ErrNoTerminal
	}
	size, _ := pty.GetsizeFull(os.Stdin)
	master, err := pty.StartWithSize(cmd, size)
	if err != nil {
		return err
	}
	defer master.Close()
	go func() {
		for {
			select {
			case typed, open := <-keys:
				if _, err := master.Write(typed); err != nil || !open {
					_ = cmd.Process.Kill()
					return
				}
			case <-done:
				return
			}
		}
	}()
	r.write("\r\n")
	_, _ = io.Copy(r.out, master) // It ends in EIO.
	return cmd.Wait()
}
