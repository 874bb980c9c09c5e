package apptainer

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/hermes-sh/hermes-sh/internal/base/sys/environ"
	"github.com/hermes-sh/hermes-sh/internal/base/sys/procstat"
	"github.com/hermes-sh/hermes-sh/internal/sandbox"
	"github.com/hermes-sh/hermes-sh/internal/sandbox/internal/image"
)

// apptainer is the singularity backend: a new container for each job.
type apptainer struct {
	*image.Plan
	*image.Lease
	program, source string
	bounds          []image.Limit
}

// failedStatus is how Apptainer itself fails, though a job may exit with it too.
const failedStatus = 255

func open(s *image.Plan, warn func(string)) (_ sandbox.Backend, err error) {
	a := &apptainer{Plan: s, source: s.SingularityImage}
	for _, name := range []string{"singularity", "apptainer"} {
		if _, err := exec.LookPath(name); err == nil {
			a.program = name
		}
	}
	switch {
	case a.program == "":
		return nil, errors.New("apptainer or singularity was not found on PATH; " +
			"install Apptainer, or use --backend bwrap")
	case a.source == "":
		return nil, errors.New("the singularity backend needs an image; set terminal.singularity_image to a file, a " +
			"folder or docker://NAME")
	case !strings.Contains(a.source, "://"):
		a.source = s.Absolute(a.source)
	}
	if err := s.Leases().Exclusively(func() error {
		s.Leases().Sweep()
		a.Lease, err = s.Leases().Take(image.OnceName())
		return err
	}); err != nil {
		return nil, err
	}
	if s.DiskMB != nil && *s.DiskMB > 0 {
		warn("container_disk is not in force, since " + a.program + " has no such limit")
	}
	// Limits need control groups, which many of Apptainer's hosts do not give their
	// users. So none is tried unless one is set.
	a.bounds = image.Limits(s.CPUs, s.MemoryMB, nil)
	if len(a.bounds) == 1 {
		a.bounds = nil
	} else if refusal := a.probe(); refusal != nil {
		a.bounds = nil
		if err := a.failure(); err != nil {
			a.Close()
			return nil, err
		}
		warn(fmt.Sprintf("container_cpu and container_memory are not in force, since %s cannot apply them: %v",
			a.program, refusal))
	}
	return a, nil
}

func (a *apptainer) command(j sandbox.Job) *exec.Cmd {
	// Root keeps its ownership of the files in /sys, capabilities or not.
	options := []string{
		"--quiet", "exec", "--containall", "--no-eval", "--no-privs", "--writable-tmpfs", "--no-mount",
		"hostfs,cwd,bind-paths,sys",
	}
	if a.IsCutOff() {
		options = append(options, "--net", "--network", "none")
	}
	for _, bind := range append([]string{a.Bind()}, a.Binds...) {
		options = append(options, "--bind", bind)
	}
	for _, path := range sandbox.KernelSettings() {
		options = append(options, "--bind", path+":"+path+":ro")
	}
	// These would add mounts and variables that policy does not know of.
	env := environ.Without(
		os.Environ(), "APPTAINERENV_*", "SINGULARITYENV_*", "*_BIND", "*_BINDPATH", "APPTAINER_MOUNT",
		"SINGULARITY_MOUNT", "APPTAINER_HOME", "SINGULARITY_HOME", "APPTAINER_OVERLAY*", "SINGULARITY_OVERLAY*",
		"APPTAINER_WORKDIR", "SINGULARITY_WORKDIR", "APPTAINER_WRITABLE", "SINGULARITY_WRITABLE")
	for _, entry := range a.Variables(j) {
		env = append(env, strings.ToUpper(a.program)+"ENV_"+entry)
	}
	return j.Command(env, a.program,
		slices.Concat(options, image.OptionsOf(a.bounds), []string{a.source},
			image.Argv(j, image.Enter+`exec "$@"`, "sh"))...)
}

func (a *apptainer) probe() error {
	cmd := a.command(sandbox.Job{Path: "/bin/sh", Args: []string{"sh", "-c", ":"}, Dir: "/"})
	cmd.Stdin = nil
	_, _, err := image.Call(cmd)
	return err
}

func (a *apptainer) failure() error {
	if err := a.probe(); err != nil {
		return fmt.Errorf("%s could not start a container (%w); check terminal.singularity_image, and that `%s exec "+
			"%s true` works",
			a.program, err, a.program, a.source)
	}
	return nil
}

// Start implements [sandbox.Backend].
func (a *apptainer) Start(j sandbox.Job) (_ sandbox.Process, err error) {
	p := &execution{apptainer: a, cmd: a.command(j)}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	if p.killer, err = sandbox.Watch("/bin/sh", "-c", fmt.Sprint("kill -s KILL -- -", p.cmd.Process.Pid)); err != nil {
		p.Signal(syscall.SIGKILL)
		return nil, errors.Join(err, p.cmd.Wait())
	}
	return p, nil
}

// execution is a job under Apptainer, whose processes share one session.
type execution struct {
	*apptainer
	cmd    *exec.Cmd
	killer *sandbox.Watcher
}

// Signal goes to the job's processes themselves. Apptainer would pass it to one
// process group only, which is not an interactive shell's.
func (p *execution) Signal(sig syscall.Signal) {
	leader, sent := p.cmd.Process.Pid, false
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		pid, _ := strconv.Atoi(e.Name())
		// The leader is Apptainer, and its child the container's init.
		if st, alive := procstat.Read(pid); alive && st.Session == leader && pid != leader && st.Parent != leader {
			sent = syscall.Kill(pid, sig) == nil || sent
		}
	}
	if !sent || sig == syscall.SIGKILL {
		_ = syscall.Kill(-leader, sig)
	}
}

func (p *execution) Wait() (int, error) {
	status, err := sandbox.ExitStatus(p.cmd)
	p.killer.Cancel()
	if status == failedStatus {
		err = p.failure()
	}
	return status, err
}
