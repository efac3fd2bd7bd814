package child

import (
	"fmt"
	"os/exec"

	"golang.org/x/sys/windows"
)

// group is a job object. The processes that a member starts become members.
type group windows.Handle

func startGroup(cmd *exec.Cmd) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, fmt.Errorf("creating a job object: %w", err)
	}
	g := group(job)
	if err := cmd.Start(); err != nil {
		g.release()
		return 0, err
	}
	// This fails if the program has already exited, which is no error. Otherwise it must not run unmanaged.
	var assigned error
	err = cmd.Process.WithHandle(func(h uintptr) { assigned = windows.AssignProcessToJobObject(job, windows.Handle(h)) })
	if err != nil || assigned != nil {
		_ = cmd.Process.Kill()
	}
	return g, nil
}

// terminate does nothing: Windows has no signal that asks any program to end.
func (group) terminate() (asked bool) { return false }

func (g group) kill() { _ = windows.TerminateJobObject(windows.Handle(g), 1) }

func (g group) release() { _ = windows.CloseHandle(windows.Handle(g)) }
