package mcptool

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tooltag/tooltag/internal/child"
)

// exitGrace is how long a child has to exit after its input is closed, and again after it is asked to.
const exitGrace = time.Second

func (c Stdio) settings() (settings, error) {
	if c.Command == "" {
		return settings{}, errors.New("Stdio.Command is empty")
	}
	label := filepath.Base(c.Command)
	return settings{
		label: label, id: sourceID(label, c.Command, c.Args, c.Env, c.Dir),
		timeout: c.Timeout, trusted: c.Trusted, confirm: c.Confirm, child: true,
	}, nil
}

func (c Stdio) dial(s *session) (mcp.Connection, func(), error) {
	var stderr child.Tail
	cmd := exec.Command(c.Command, c.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.Dir, child.Environ(c.Env), &stderr
	if c.Stderr != nil {
		cmd.Stderr = io.MultiWriter(&stderr, bestEffort{c.Stderr})
	}
	// Not StdoutPipe, which is closed at the exit with the last answer perhaps unread.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, func() {}, err
	}
	defer childStdout.Close()
	cmd.Stdout = childStdout
	stdin, err := cmd.StdinPipe()
	var process *child.Process
	if err == nil {
		process, err = child.Start(context.Background(), cmd)
	}
	if err != nil {
		return nil, func() { stdout.Close() }, err
	}

	conn := &childConn{newLineConn(stdin), s}
	go conn.read(stdout)
	go func() { // in case something that left the group keeps the output open
		<-process.Done()
		select {
		case <-time.After(exitGrace):
			s.end(errLost)
		case <-s.ctx.Done():
		}
	}()

	var exit string
	s.postscript = func() (string, string) { return exit, stderr.String() }
	return conn, func() {
		stdin.Close()
		select {
		case <-process.Done():
			exit = "the process ended: " + cmd.ProcessState.String()
		case <-time.After(exitGrace):
			process.Stop(exitGrace)
		}
		stdout.Close()
	}, nil
}

// bestEffort hides a writer's errors, which would end the child.
type bestEffort struct{ io.Writer }

func (w bestEffort) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

// childConn is the client's end of a stdio connection.
type childConn struct {
	*lineConn
	session *session
}

func (c *childConn) read(stdout io.Reader) {
	_ = c.readLines(stdout, maxAnswerBytes, func(line []byte, whole bool) {
		if !whole {
			c.session.end(errAnswerTooLarge)
			return
		}
		msgs, _, err := decodeLine(line)
		if err != nil { // many servers print a banner or a log
			c.session.log.Debug("mcp: skipped output that is not a message", "line", string(line[:min(len(line), edgeBytes)]))
		}
		for _, msg := range msgs {
			c.session.received(msg)
			c.deliver(msg)
		}
	})
	c.session.end(errLost)
	_, _ = io.Copy(io.Discard, stdout) // a child that still writes must be able to exit
}

func (c *childConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	ex, err := c.session.sending(ctx, msg)
	if err != nil {
		return err
	}
	n, err := c.writeLine(ctx, line)
	if n == 0 {
		c.session.unsent(ex)
	}
	if err != nil && ctx.Err() == nil {
		c.session.end(errLost)
	}
	return err
}
