package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// farm is what the stand-ins for the three clouds share. Its machines really run commands:
// each is a folder, behind namespaces that show only the host's programs.
type farm struct {
	*world
	url string

	mu       sync.Mutex
	machines []*machine
	// throttled is how many more calls are told to slow down.
	throttled int
	// cut, if not nil, has the lines whose answer has been cut off once.
	cut map[string]bool
}

const farmToken = "farm-token"

// order is what a machine was asked to be.
type order struct {
	name, image     string
	labels          map[string]string
	lifetime        time.Duration
	isKept          bool
	isCutOff        bool
	domains, ranges []string
}

type machine struct {
	order
	id, disk string
	// starts counts its runs. Holder keeps the current one, whose first process is pid.
	starts  int
	started time.Time
	holder  *exec.Cmd
	pid     int
}

func newFarm(w *world) *farm {
	w.need("bwrap", "nsenter", "script")
	f := &farm{world: w}
	w.Cleanup(f.expire)
	return f
}

// locked is how a test looks at the farm or changes it.
func (f *farm) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// find takes a name or an id. The lock is held, as it is for make, remove, start and stop.
func (f *farm) find(key string) *machine {
	for _, m := range slices.Backward(f.machines) {
		if m.name == key || m.id == key {
			return m
		}
	}
	return nil
}

// make starts a machine, on a copy of a disk if that is given.
func (f *farm) make(o order, fromDisk string) *machine {
	disk, err := os.MkdirTemp(f.root, "machine-")
	m := &machine{order: o, id: "id-" + disk[strings.LastIndex(disk, "-")+1:], disk: disk}
	if err == nil && fromDisk != "" {
		err = exec.Command("cp", "-a", fromDisk+"/.", disk).Run()
	}
	if err = errors.Join(err, m.start()); err != nil {
		f.Error(err)
	}
	f.machines = append(f.machines, m)
	return m
}

func (f *farm) remove(m *machine) {
	m.stop()
	f.machines = slices.DeleteFunc(f.machines, func(other *machine) bool { return other == m })
}

// expire stops every machine, as a service does when their time is up.
func (f *farm) expire() {
	f.locked(func() {
		for _, m := range f.machines {
			m.stop()
		}
	})
}

func (f *farm) running() (all []machine) {
	f.locked(func() {
		for _, m := range f.machines {
			if m.isRunning() {
				all = append(all, *m)
			}
		}
	})
	return all
}

func (m *machine) isRunning() bool { return m.holder != nil }

func (m *machine) start() error {
	args := strings.Fields("--unshare-pid --unshare-net --die-with-parent --ro-bind /usr /usr --ro-bind /etc /etc --dev /dev --proc /proc " +
		"--symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --info-fd 1")
	for _, dir := range []string{"/tmp", "/root", "/workspace", "/vercel/sandbox", "/home/vercel-sandbox"} {
		if err := os.MkdirAll(m.disk+dir, 0o755); err != nil {
			return err
		}
		args = append(args, "--bind", m.disk+dir, dir)
	}
	holder := exec.Command("bwrap", append(args, "sh", "-c", "touch /tmp/.up; exec sleep infinity")...)
	out, err := holder.StdoutPipe()
	if err = errors.Join(err, os.RemoveAll(m.disk+"/tmp/.up"), holder.Start()); err != nil {
		return err
	}
	var info struct {
		Pid int `json:"child-pid"`
	}
	if err := json.NewDecoder(out).Decode(&info); err != nil {
		return err
	}
	m.holder, m.pid, m.started = holder, info.Pid, time.Now()
	m.starts++
	for ; time.Since(m.started) < patience; time.Sleep(time.Millisecond) {
		if _, err = os.Stat(m.disk + "/tmp/.up"); err == nil {
			break
		}
	}
	return err
}

func (m *machine) stop() {
	if m.isRunning() {
		_ = syscall.Kill(m.pid, syscall.SIGKILL)
		_ = m.holder.Wait()
		m.holder = nil
	}
}

// command is called on a copy that was taken under the lock.
func (m machine) command(argv ...string) *exec.Cmd {
	args := []string{"--target", fmt.Sprint(m.pid), "--mount", "--pid", "--net", "--root", "--wd"}
	if os.Geteuid() != 0 {
		args = append(args, "--user", "--preserve-credentials")
	}
	cmd := exec.Command("nsenter", append(args, argv...)...)
	cmd.Env = []string{"PATH=/usr/bin", "HOME=/root"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func (m machine) run(stdin io.Reader, argv ...string) (stdout []byte, status int) {
	cmd := m.command(argv...)
	cmd.Stdin = stdin
	stdout, _ = cmd.Output()
	return stdout, cmd.ProcessState.ExitCode()
}

func (m machine) put(path string, content io.Reader) bool {
	_, status := m.run(content, "sh", "-c", `cat >"$0"`, path)
	return status == 0
}

// reach returns a machine that runs.
func (f *farm) reach(key string) (m machine, isRunning bool) {
	f.locked(func() {
		if found := f.find(key); found != nil {
			m = *found
		}
	})
	return m, m.isRunning()
}

func (f *farm) throttles() (does bool) {
	f.locked(func() {
		if does = f.throttled > 0; does {
			f.throttled--
		}
	})
	return does
}

// cuts reports whether the answer to a line, which has run, is to be cut off.
func (f *farm) cuts(line string) (does bool) {
	f.locked(func() {
		if does = f.cut != nil && !f.cut[line]; does {
			f.cut[line] = true
		}
	})
	return does
}

// exchange is one request to a REST stand-in.
type exchange struct {
	http.ResponseWriter
	*http.Request
}

// object is JSON that is only written.
type object map[string]any

func (x exchange) reply(status int, body object) {
	x.ResponseWriter.Header().Set("Content-Type", "application/json")
	x.WriteHeader(status)
	_ = json.NewEncoder(x.ResponseWriter).Encode(body)
}

// refuse has the message where each service puts it.
func (x exchange) refuse(status int, code string) {
	x.reply(status, object{"statusCode": status, "message": code, "error": object{"code": code, "message": code}})
}

func (x exchange) param(name string) string { return x.URL.Query().Get(name) }

func bodyOf[T any](x exchange) (body T) {
	_ = json.NewDecoder(x.Body).Decode(&body)
	return body
}

// stream sends an answer, or its first half and then a broken connection.
func (x exchange) stream(contentType string, isCut bool, lines ...object) {
	var whole bytes.Buffer
	for _, line := range lines {
		_ = json.NewEncoder(&whole).Encode(line)
	}
	x.ResponseWriter.Header().Set("Content-Type", contentType)
	if isCut {
		whole.Truncate(whole.Len() / 2)
	}
	_, _ = whole.WriteTo(x.ResponseWriter)
	if isCut {
		_ = http.NewResponseController(x.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
}

func (f *farm) serveREST(routes map[string]func(exchange)) {
	mux := http.NewServeMux()
	for pattern, handle := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			switch x := (exchange{w, r}); {
			case r.Header.Get("Authorization") != "Bearer "+farmToken:
				x.refuse(http.StatusUnauthorized, "unauthorized")
			case f.throttles():
				w.Header().Set("Retry-After", "1")
				x.refuse(http.StatusTooManyRequests, "rate_limited")
			default:
				handle(x)
			}
		})
	}
	server := httptest.NewServer(mux)
	f.url = server.URL
	f.Cleanup(func() {
		f.expire()
		server.Close()
	})
}

// page returns the one machine after a cursor, so that any list of two has pages.
func (f *farm) page(cursor string, isListed func(*machine) bool) (one []*machine, next string) {
	all := slices.DeleteFunc(slices.Clone(f.machines), func(m *machine) bool { return !isListed(m) })
	all = all[slices.IndexFunc(all, func(m *machine) bool { return m.id == cursor })+1:]
	if len(all) > 1 {
		return all[:1], all[0].id
	}
	return all, ""
}

// orNull is how both services end a list.
func orNull(cursor string) *string {
	if cursor == "" {
		return nil
	}
	return &cursor
}
