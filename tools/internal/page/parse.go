package page

import (
	"bytes"
	"context"
	"io"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tooltag/tooltag/tools/internal/fail"
	"github.com/tooltag/tooltag/tools/internal/web"
)

const maxElements = 1_000_000

func parse(ctx context.Context, text []byte) (*html.Node, error) {
	if tooManyElements(text) {
		return nil, fail.With(web.CodeInvalidContent, "the page has more than %d elements", maxElements)
	}
	doc, err := html.Parse(interruptible{ctx, bytes.NewReader(text)})
	if err != nil {
		return nil, fail.With(web.CodeInvalidContent, "the page cannot be parsed: %v", err)
	}
	return doc, nil
}

// tooManyElements estimates the size of the tree without building it. HTML reopens every unclosed
// formatting element in each later block, so a small page can describe a huge tree.
func tooManyElements(text []byte) bool {
	const usuallyOpen = 8
	var elements, open int
	unclosed := map[atom.Atom]int{}
	for tokens := html.NewTokenizer(bytes.NewReader(text)); elements <= maxElements; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return false
		}
		name, hasAttributes := tokens.TagName()
		tag := atom.Lookup(name)
		switch kind {
		case html.StartTagToken, html.SelfClosingTagToken:
			elements++
			if !isFormatting(tag) {
				elements += max(open-usuallyOpen, 0)
			} else if hasAttributes || unclosed[tag] < 3 { // the parser keeps three of a kind
				unclosed[tag]++
				open++
			}
		case html.EndTagToken:
			if unclosed[tag] > 0 {
				unclosed[tag]--
				open--
			}
		}
	}
	return true
}

func isFormatting(tag atom.Atom) bool {
	switch tag {
	case atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
