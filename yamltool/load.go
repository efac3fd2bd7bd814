// Package yamltool makes tools from YAML files that describe an HTTP request, a command or a Go function.
//
// It reads Matimo's format, both as documented and as shipped. An argument is always a value: it cannot change the
// host, the endpoint, a header or a command's options, and it cannot read or replace a secret.
package yamltool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

const maxFileBytes = 1 << 20

// Options configures loading, and the tools that are loaded. Nil means the defaults.
type Options struct {
	// Client sends the requests of HTTP tools. The default is http.DefaultClient.
	Client *http.Client
	// Getenv reads secrets, at each call. The default is os.Getenv.
	Getenv func(string) string
	// Functions holds the code of "type: function" tools, by tool name.
	Functions map[string]Function
	// Dir is where commands run, and what a relative cwd starts from. The default is the current directory.
	Dir string
	// DryRun makes every tool return a Plan instead of acting.
	DryRun bool
	// Warn is told of what loads but is probably not meant, such as a parameter that is never sent.
	Warn func(*Problem)
}

// Function runs a "type: function" tool. The call's arguments are checked and have their defaults.
type Function func(context.Context, tooltag.Call) (any, error)

// Load reads the tools in every .yaml and .yml file of fsys, and in files named definition.json or tool.json. It passes
// over hidden files and folders, node_modules, and documents that are not tools.
//
// A broken file does not stop the others: Load returns the sound tools, in path order, together with an error that
// joins a *Problem for each fault.
func Load(fsys fs.FS, opts *Options) ([]*tooltag.Tool, error) {
	l := newLoader(fsys, opts)
	l.walk(".", nil)
	return l.tools, errors.Join(l.problems...)
}

// LoadFile is Load for one file of any name. It is an error if the file holds no tool.
func LoadFile(fsys fs.FS, name string, opts *Options) ([]*tooltag.Tool, error) {
	l := newLoader(fsys, opts)
	l.file(name, true)
	return l.tools, errors.Join(l.problems...)
}

type loader struct {
	fsys     fs.FS
	opts     Options
	tools    []*tooltag.Tool
	homes    map[string]string // where each name is declared
	problems []error
}

func newLoader(fsys fs.FS, opts *Options) *loader {
	l := &loader{fsys: fsys, homes: make(map[string]string)}
	if opts != nil {
		l.opts = *opts
	}
	if l.opts.Client == nil {
		l.opts.Client = http.DefaultClient
	}
	if l.opts.Getenv == nil {
		l.opts.Getenv = os.Getenv
	}
	return l
}

// walk follows symbolic links, which is how Kubernetes mounts folders. parents guards against a loop of them.
func (l *loader) walk(dir string, parents []fs.FileInfo) {
	info, err := fs.Stat(l.fsys, dir)
	if err != nil {
		l.unreadable(dir, err)
		return
	}
	if slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }) {
		return
	}
	entries, err := fs.ReadDir(l.fsys, dir)
	if err != nil {
		l.unreadable(dir, err)
	}
	for _, entry := range entries {
		name, isDir := path.Join(dir, entry.Name()), entry.IsDir()
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			continue
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			target, err := fs.Stat(l.fsys, name)
			isDir = err == nil && target.IsDir()
		}
		switch ext := strings.ToLower(path.Ext(name)); {
		case isDir:
			l.walk(name, append(parents, info))
		case ext == ".yaml" || ext == ".yml" || ext == ".json" && hasToolName(name):
			l.file(name, false)
		}
	}
}

func hasToolName(name string) bool {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	return strings.EqualFold(stem, "definition") || strings.EqualFold(stem, "tool")
}

func (l *loader) unreadable(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.problems = append(l.problems, &Problem{File: name, Message: err.Error(), cause: err})
}

func (l *loader) read(name string) ([]byte, error) {
	f, err := l.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("the file is too large (over %d MiB); split it, or move it out of the folder if it holds no tools", maxFileBytes>>20)
	}
	return data, err
}

// file loads one file. named says that the user chose it, and so expects a tool in it.
func (l *loader) file(name string, named bool) {
	data, err := l.read(name)
	if err != nil {
		l.unreadable(name, err)
		return
	}
	docs, err := yamldoc.Parse(data)
	if fault, ok := errors.AsType[yamldoc.Error](err); ok {
		l.problems = append(l.problems, &Problem{File: name, Line: fault.Line, Message: fault.Message})
		return
	}
	expected := named || hasToolName(name)
	found := false
	for _, doc := range docs {
		switch nested := nestedTool(doc.Root); {
		case isProvider(doc.Root):
			found = found || !named
		case isTool(doc.Root, expected):
			found = true
			l.document(name, doc)
		case nested != nil:
			found = true
			l.problems = append(l.problems, &Problem{File: name, Line: nested.Line,
				Message: "this tool is inside a list or under a key; move its keys to the top level, and separate tools with a line of ---"})
		}
	}
	if expected && !found {
		l.problems = append(l.problems, &Problem{File: name, Line: 1,
			Message: "the file holds no tool; a tool needs name, description and execution at the top level"})
	}
}

func (l *loader) document(file string, doc yamldoc.Document) {
	r := &reader{file: file, opts: &l.opts}
	for _, fault := range doc.Faults {
		r.fail(fault.Line, "%s", fault.Message)
	}
	var tool *tooltag.Tool
	if len(doc.Faults) == 0 {
		tool = r.tool(doc.Root)
	}
	if tool != nil {
		name := doc.Root.Get("name")
		if home, taken := l.homes[name.Text]; taken {
			r.fail(name.Line, "the name %q is already used at %s; rename one of the tools", name.Text, home)
		} else {
			l.homes[name.Text] = fmt.Sprintf("%s:%d", file, name.Line)
			l.tools = append(l.tools, tool)
		}
	}
	for _, p := range byLine(r.errors) {
		l.problems = append(l.problems, p)
	}
	if l.opts.Warn != nil && len(r.errors) == 0 {
		for _, p := range byLine(r.warnings) {
			l.opts.Warn(p)
		}
	}
}

func isProvider(root *yamldoc.Node) bool {
	kind := root.Get("type")
	return kind != nil && kind.Text == "provider"
}

// isTool tells a tool, even a broken one, from a Helm chart, a workflow and the like, which have names too.
func isTool(root *yamldoc.Node, expected bool) bool {
	if root.Get("execution").Get("type") != nil {
		return true // spares a sound file the search for slips
	}
	if lacksOnlyExecution(root) {
		return true
	}
	var labelled, runs, particular bool
	for _, e := range root.Fields() {
		switch nearest(e.Key, []string{"name", "description", "execution", "parameters", "requires_approval", "output_schema", "error_handling", "url", "command"}) {
		case "name", "description":
			labelled = true
		case "execution":
			runs = true
			particular = particular || e.Value.Get("type") != nil
		case "parameters":
			particular = particular || e.Value.Is(yamldoc.Map) && root.Get("description") != nil
		case "url":
			particular = particular || root.Get("method") != nil && root.Get("description") != nil
		case "command":
			particular = particular || root.Get("type") != nil && root.Get("description") != nil
		case "requires_approval", "output_schema", "error_handling":
			particular = true
		}
	}
	return labelled && (runs || particular || expected) || runs && (particular || expected)
}

// lacksOnlyExecution spots an unfinished tool: other formats with a name and a description have keys of their own.
func lacksOnlyExecution(root *yamldoc.Node) bool {
	return root.Get("name") != nil && (root.Get("description") != nil || root.Get("parameters").Is(yamldoc.Map)) &&
		!slices.ContainsFunc(root.Fields(), func(e yamldoc.Entry) bool { return !slices.Contains(toolSection.keys, e.Key) })
}

// nestedTool finds a tool one or two levels down, as in a list under "tools:".
func nestedTool(root *yamldoc.Node) *yamldoc.Node {
	level := []*yamldoc.Node{root}
	for range 2 {
		var next []*yamldoc.Node
		for _, n := range level {
			next = append(next, n.Items...)
			for _, e := range n.Entries {
				next = append(next, e.Value)
			}
		}
		for _, n := range next {
			if n.Get("execution").Get("type") != nil && !n.Anchored {
				return n
			}
		}
		level = next
	}
	return nil
}
