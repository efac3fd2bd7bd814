// CRM shows a service with an injected database, optional and nullable arguments, and error codes of its own.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/tooltag/tooltag"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // each connection would get an empty database of its own

	crm, err := NewCRM(ctx, db)
	if err != nil {
		return err
	}
	registry := tooltag.NewRegistry()
	if err := registry.Register(crm); err != nil {
		return err
	}
	for _, call := range []struct{ tool, arguments string }{
		{"createContact", `{"name":"Ada Lovelace","email":"ada@example.com","phone":"+442079460000"}`},
		{"updateContact", `{"id":1,"stage":"customer","phone":null}`},
		{"searchContacts", `{"stage":"lead"}`},
	} {
		fmt.Println(call.tool, registry.Invoke(ctx, call.tool, call.arguments).Text())
	}
	return nil
}
