package mcptool

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// takeStdout returns the real standard output, and makes os.Stdout write to standard error until restore is called.
// It changes the file and not the pointer, which loggers may already hold.
func takeStdout() (out io.Writer, restore func(), err error) {
	if err := windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Handle(os.Stderr.Fd())); err != nil {
		return nil, nil, err
	}
	private := *os.Stdout
	*os.Stdout = *os.Stderr
	return &private, func() {
		*os.Stdout = private
		_ = windows.SetStdHandle(windows.STD_OUTPUT_HANDLE, windows.Handle(private.Fd()))
	}, nil
}
