package tooltag

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/tooltag/tooltag/internal/service"
	"github.com/tooltag/tooltag/internal/shape"
	"github.com/tooltag/tooltag/internal/tag"
)

// declaration is a tool before any option applies. All five ways of declaring one end here.
type declaration struct {
	where   string // for faults
	goName  string // what the name derives from, if base has none
	base    Definition
	returns string
	limit   time.Duration // from the timeout tag
	faults  []error

	// A Go tool.
	in, out  reflect.Type
	mode     shape.Mode
	plain    bool // in only wraps the method's parameter
	newInput func() any
	newFrame func() (*frame, any) // optional: a frame and an input at once
	call     func(ctx context.Context, in any) (any, error)

	// A Raw tool.
	raw func(context.Context, Call) (any, error)

	compileOnce sync.Once
	input       *input
	plainResult bool             // the result is always JSON that wire.WritePlain can write
	inspector   *shape.Inspector // nil if the result's type has been checked whole
}

func fromService(found service.Declaration) *Tool {
	d := &declaration{
		where: found.Where, goName: found.GoName, in: found.In, out: found.Out, mode: found.Mode, plain: found.Plain,
		newInput: found.NewInput, call: found.Call,
	}
	d.readTags(found.Tags)
	return newTool(d, nil)
}

// readOwnTag takes in a tool tag on a Func's argument type. The name and the description given to Func win.
func (d *declaration) readOwnTag() {
	tags, faults := service.Tag(d.in)
	given := d.base
	d.readTags(tags)
	d.base.Name, d.base.Description = given.Name, cmp.Or(given.Description, d.base.Description)
	d.faults = append(d.faults, faults...)
}

func (d *declaration) readTags(tags tag.Set) {
	d.returns = tags["returns"]
	d.base = Definition{
		Name: tags["name"], Title: tags["title"], Description: tags["tool"], Version: tags["version"], Category: tags["category"],
	}
	var hints tag.Hints
	for word := range strings.SplitSeq(tags["hints"], ",") {
		if word = strings.TrimSpace(word); word != "" && !hints.Add(word) {
			d.faultf("unknown hint %q; the hints are %s", word, strings.Join(tag.HintWords(), ", "))
		}
	}
	d.base.Hints = Hints(hints)
	if text, ok := tags["timeout"]; ok {
		if d.limit, _ = time.ParseDuration(text); d.limit <= 0 {
			d.faultf(`timeout %q is not a positive duration; write it with a unit, as in "30s"`, text)
		}
	}
}

func (d *declaration) faultf(format string, args ...any) {
	d.faults = append(d.faults, faultf(d.where, format, args...))
}

func faultf(where, format string, args ...any) error {
	return fmt.Errorf("%s: %w", cmp.Or(where, "tool"), fmt.Errorf(format, args...))
}
