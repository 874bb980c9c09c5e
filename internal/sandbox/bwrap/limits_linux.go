package bwrap

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	groupRoot = "/sys/fs/cgroup"
	// groupPrefix is followed by the id of the process that a group was made for.
	groupPrefix = "hermes-sh-"
	// maxProcesses counts threads too, and is for a whole agent with its builds.
	maxProcesses = 4096
	cpuPeriod    = 100_000
)

// knob is a file of a control group, and what is written to it.
type knob struct{ file, value string }

// bound is one limit, in the terms of each version of control groups. Only the first knob
// must exist: the second is for swap, which not every kernel counts.
type bound struct {
	// key is empty for a limit that no one asked for.
	key, controller string
	v1, v2          []knob
}

func (b *bwrap) bounds() []bound {
	processes := []knob{{"pids.max", strconv.Itoa(maxProcesses)}}
	all := []bound{{"", "pids", processes, processes}}
	if b.MemoryMB != nil && *b.MemoryMB > 0 {
		bytes := fmt.Sprintf("%.0f", *b.MemoryMB*(1<<20))
		all = append(all, bound{
			"container_memory", "memory",
			[]knob{{"memory.limit_in_bytes", bytes}, {"memory.memsw.limit_in_bytes", bytes}},
			[]knob{{"memory.max", bytes}, {"memory.swap.max", "0"}},
		})
	}
	if b.CPUs != nil && *b.CPUs > 0 {
		quota := fmt.Sprintf("%.0f", *b.CPUs*cpuPeriod)
		all = append(all, bound{
			"container_cpu", "cpu", []knob{{"cpu.cfs_quota_us", quota}},
			[]knob{{"cpu.max", fmt.Sprint(quota, " ", cpuPeriod)}},
		})
	}
	return all
}

// groups are the folders of a job's control groups.
type groups []string

// limit puts a process in groups of its own, and warns of each setting that is not in force.
func (b *bwrap) limit(pid int) (made groups) {
	for _, one := range b.bounds() {
		dir, knobs := one.place(pid)
		if !slices.Contains(made, dir) {
			sweep(filepath.Dir(dir))
			made = append(made, dir)
		}
		if err := apply(dir, knobs, pid); err != nil && one.key != "" {
			b.warn(fmt.Sprintf("%s is not in force, since no control group can be had here (%v); "+
				"with systemd, start hermes-sh through `systemd-run --user --scope`", one.key, err))
		}
	}
	return made
}

// place returns where a process's group for the limit goes. In version 2 a group that has
// processes cannot limit its children, so it goes beside this process's own.
func (l bound) place(pid int) (dir string, knobs []knob) {
	name := fmt.Sprint(groupPrefix, pid)
	unified := "/"
	own, _ := os.ReadFile("/proc/self/cgroup") // Without it, making the group fails.
	for line := range strings.Lines(string(own)) {
		switch f := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(f) < 3:
		case slices.Contains(strings.Split(f[1], ","), l.controller):
			return filepath.Join(groupRoot, l.controller, f[2], name), l.v1
		case f[1] == "":
			unified = f[2]
		}
	}
	return filepath.Join(groupRoot, filepath.Dir(unified), name), l.v2
}

func apply(dir string, knobs []knob, pid int) error {
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	for i, k := range knobs {
		if err := k.set(dir); err != nil && i == 0 {
			return err
		}
	}
	return knob{"cgroup.procs", strconv.Itoa(pid)}.set(dir)
}

func (k knob) set(dir string) error {
	f, err := os.OpenFile(dir+"/"+k.file, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(k.value)
	return errors.Join(err, f.Close())
}

// remove leaves a group whose processes are still ending to the next sweep.
func (all groups) remove() {
	for _, dir := range all {
		_ = syscall.Rmdir(dir)
	}
}

// sweep removes the groups of jobs that are over.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		owner, isOurs := strings.CutPrefix(entry.Name(), groupPrefix)
		if pid, err := strconv.Atoi(owner); isOurs && err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			groups{parent + "/" + entry.Name()}.remove()
		}
	}
}
