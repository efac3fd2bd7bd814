package child

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// What programs need in order to find their tools and folders. Proxy settings are left out, as they can hold passwords.
const (
	unixNames    = "HOME LANG LC_ALL LC_CTYPE LOGNAME PATH SHELL TERM TMPDIR TZ USER"
	windowsNames = "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA " +
		"PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE WINDIR"
)

// Environ returns the few variables of our environment that hold no secret, and then extra, which overrides them.
// The result is never nil, which package exec would read as the whole environment.
func Environ(extra map[string]string) []string {
	names := unixNames
	if runtime.GOOS == "windows" {
		names = windowsNames
	}
	env := []string{}
	for name := range strings.FieldsSeq(names) {
		_, overridden := extra[name]
		if value, ok := os.LookupEnv(name); ok && !overridden {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name])
	}
	return env
}
