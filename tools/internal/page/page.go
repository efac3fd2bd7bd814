// Package page turns a fetched body into Markdown and metadata.
package page

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/tooltag/tooltag/tools/internal/fail"
	"github.com/tooltag/tooltag/tools/internal/web"
)

// A Mode says how much of an HTML page is its content.
type Mode int

// The modes.
const (
	Auto      Mode = iota // Article, unless that loses too much of Reference
	Article               // what the readability algorithm picks
	Reference             // the page's main element, less its navigation
	Whole                 // everything that has text
)

// A Page is a document as text.
type Page struct {
	URL, Host, Title, Author, Description string
	Published, Modified                   string // RFC 3339
	Keywords                              []string
	Text                                  string
	Headings                              []Heading
}

// Read converts a resource. It returns when ctx ends, even from within a library that takes no context.
func Read(ctx context.Context, from web.Resource, mode Mode) (Page, error) {
	type outcome struct {
		page Page
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fail.Crashed(web.CodeInvalidContent, "the page could not be converted", cause)}
			}
		}()
		page, err := read(ctx, from, mode)
		done <- outcome{page, err}
	}()
	select {
	case result := <-done:
		// A conversion that was interrupted is missing text.
		return result.page, cmp.Or(ctx.Err(), result.err)
	case <-ctx.Done():
		return Page{}, ctx.Err()
	}
}

func read(ctx context.Context, from web.Resource, mode Mode) (page Page, err error) {
	declared := from.Header.Get("Content-Type")
	kind, _, _ := strings.Cut(strings.ToLower(cmp.Or(declared, http.DetectContentType(from.Body))), ";")
	kind = strings.TrimSpace(kind)
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if !isHTML && !isText(kind) {
		return Page{}, fail.With(web.CodeUnsupportedType, "the content is %.100q; only HTML, text, JSON and XML can be read", kind)
	}
	text, err := decode(from.Body, declared)
	if err != nil || bytes.Contains(text[:min(len(text), 1024)], []byte{0}) {
		return Page{}, fail.With(web.CodeInvalidContent, "the content is labelled %.100q but is not text", kind)
	}
	if !isHTML {
		page.Text = string(text)
	} else if page, err = readHTML(ctx, text, from.URL, mode); err != nil {
		return Page{}, err
	}
	if strings.TrimSpace(page.Text) == "" {
		return Page{}, fail.With(web.CodeInvalidContent, "the page has no text; it may need JavaScript, which is not run")
	}
	if isHTML || kind == "text/markdown" {
		page.Headings = headings(page.Text)
	}
	if page.Title == "" && len(page.Headings) > 0 {
		page.Title = page.Headings[0].Text
	}
	page.URL, page.Host = from.URL.String(), web.Host(from.URL)
	page.Modified = cmp.Or(page.Modified, timestamp(http.ParseTime(from.Header.Get("Last-Modified"))))
	return page, nil
}

func isText(kind string) bool {
	switch kind {
	case "application/json", "application/x-ndjson", "application/xml", "application/javascript", "application/yaml":
		return true
	}
	return strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "+json") || strings.HasSuffix(kind, "+xml")
}

func decode(body []byte, contentType string) ([]byte, error) {
	// The library looks at one kilobyte, so that must hold the first character beyond ASCII, wherever it is.
	sample := fmt.Appendf(nil, "%.1019s%.1s ", body, bytes.TrimLeftFunc(body, func(r rune) bool { return r < utf8.RuneSelf }))
	encoding, _, _ := charset.DetermineEncoding(sample, contentType)
	text, err := encoding.NewDecoder().Bytes(body)
	return bytes.TrimPrefix(text, []byte("\uFEFF")), err
}

func timestamp(t time.Time, err error) string {
	if err != nil {
		return ""
	}
	return t.Format(time.RFC3339)
}
