// Quickstart registers a service, prints its tool's schema, and makes one good call and one bad one.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/tooltag/tooltag"
)

// Directory is an ordinary type. It needs no import of tooltag.
type Directory struct{ emails []string }

// SearchArgs gives both the schema that the model reads and the checks that its call must pass.
type SearchArgs struct {
	_     struct{} `tool:"Finds contacts by part of an email address" hints:"readonly"`
	Email string   `json:"email" param:"string: Text to look for" validate:"min=2"`
	Limit int      `json:"limit" param:"integer: Most rows to return" default:"10" validate:"min=1,max=100"`
}

// SearchContacts becomes the tool searchContacts, because its argument has a tool tag.
func (d *Directory) SearchContacts(in SearchArgs) []string {
	var found []string
	for _, email := range d.emails {
		if strings.Contains(email, in.Email) && len(found) < in.Limit {
			found = append(found, email)
		}
	}
	return found
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer) error {
	registry := tooltag.NewRegistry()
	if err := registry.Register(&Directory{emails: []string{"ada@example.com", "grace@example.com"}}); err != nil {
		return err
	}
	for _, tool := range registry.Tools() {
		fmt.Fprintf(w, "Schema of %s:\n%s\n", tool.Name(), tool.Definition().InputSchema)
	}
	for _, arguments := range []string{`{"email":"ada"}`, `{"email":"a","limit":500}`} {
		res := registry.Invoke(ctx, "searchContacts", arguments)
		fmt.Fprintf(w, "\nCall with %s:\n%s\n", arguments, res.Text())
	}
	return nil
}
