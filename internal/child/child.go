// Package child runs programs that are not trusted with our environment and that must not outlive their use.
package child

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// drainTime is how long output is still read once the group is dead. Only a process that left the group can hold a
// pipe open for that long.
const drainTime = 2 * time.Second

// Process is a running program, with everything that it starts.
type Process struct {
	group group
	kill  context.CancelCauseFunc
	done  chan struct{}
	err   error

	pipes   []pipe
	copying sync.WaitGroup
}

type pipe struct{ read, write *os.File }

// Start starts cmd in a process group of its own, which is killed when ctx ends, when the program exits, or when one
// of its output writers fails. A nil cmd.Env means Environ(nil).
func Start(ctx context.Context, cmd *exec.Cmd) (*Process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if cmd.Env == nil {
		cmd.Env = Environ(nil)
	}
	cmd.WaitDelay = drainTime // bounds the copying of standard input
	ctx, kill := context.WithCancelCause(ctx)
	p := &Process{kill: kill, done: make(chan struct{})}

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so that thread is held until the end.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)
		defer kill(nil)

		err := p.start(cmd)
		started <- err
		if err == nil {
			p.err = p.wait(ctx, cmd)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Process) start(cmd *exec.Cmd) error {
	err := errors.Join(p.relay(&cmd.Stdout), p.relay(&cmd.Stderr))
	if err == nil {
		p.group, err = startGroup(cmd)
	}
	for _, pipe := range p.pipes {
		pipe.write.Close()
	}
	if err != nil {
		p.drain()
	}
	return err
}

// relay puts a pipe in front of a writer. Package exec would do the same, but would then not report the program's
// exit until its children had closed the pipe too.
func (p *Process) relay(target *io.Writer) error {
	dst := *target
	if _, isFile := dst.(*os.File); isFile || dst == nil {
		return nil
	}
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	*target = write
	p.pipes = append(p.pipes, pipe{read, write})
	p.copying.Go(func() {
		if _, err := io.Copy(dst, read); err != nil && !errors.Is(err, os.ErrClosed) {
			p.kill(err)
		}
	})
	return nil
}

func (p *Process) wait(ctx context.Context, cmd *exec.Cmd) error {
	killed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(killed)
		p.group.kill()
	})
	err := cmd.Wait()
	if !stop() {
		<-killed
	}
	p.group.kill()
	p.group.release()
	p.drain()
	if errors.Is(err, exec.ErrWaitDelay) { // it succeeded without reading all of its input
		err = nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (p *Process) drain() {
	closeAll := func() {
		for _, pipe := range p.pipes {
			pipe.read.Close()
		}
	}
	timer := time.AfterFunc(drainTime, closeAll)
	p.copying.Wait()
	timer.Stop()
	closeAll()
}

// Done is closed when the group has ended and its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done. It returns the context's cause, a writer's error, an *exec.ExitError or nil.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop asks the group to end, kills it after grace, and waits for Done.
func (p *Process) Stop(grace time.Duration) {
	select {
	case <-p.done:
		return
	default:
	}
	if p.group.terminate() {
		select {
		case <-p.done:
		case <-time.After(grace):
		}
	}
	p.kill(nil)
	<-p.done
}
