//go:build unix

package mcptool

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// takeStdout returns the real standard output, and points its descriptor at standard error until restore is called.
// Swapping os.Stdout would miss loggers that already hold it, C code and child processes.
func takeStdout() (out io.Writer, restore func(), err error) {
	stdout := int(os.Stdout.Fd())
	private, err := unix.FcntlInt(uintptr(stdout), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(private), "stdout")
	if err := unix.Dup2(int(os.Stderr.Fd()), stdout); err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, func() {
		_ = unix.Dup2(private, stdout)
		file.Close()
	}, nil
}
