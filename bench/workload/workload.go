// Package workload holds the five tools that every library is timed on: their types, rules, handlers and arguments.
package workload

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
)

// AddArgs is the input of the tiny workload.
type AddArgs struct {
	_ struct{} `tool:"Adds two numbers" name:"tiny"`
	A float64  `json:"a"`
	B float64  `json:"b"`
}

// ContactArgs is the input of the typical workload.
type ContactArgs struct {
	_       struct{} `tool:"Saves a contact" name:"typical"`
	First   string   `json:"first" validate:"min=1,max=50"`
	Last    string   `json:"last" validate:"min=1,max=50"`
	Email   string   `json:"email" validate:"email"`
	Company string   `json:"company" validate:"max=100"`
	Stage   string   `json:"stage" validate:"oneof=lead customer partner"`
	Age     int      `json:"age" validate:"min=13,max=120"`
	Active  bool     `json:"active"`
	Tags    []string `json:"tags" validate:"max=10"`
}

// OrderArgs is the input of the nested workload.
type OrderArgs struct {
	_        struct{} `tool:"Prices an order" name:"nested"`
	Customer string   `json:"customer" validate:"min=1"`
	Lines    []Line   `json:"lines" validate:"min=1,dive"`
}

// Line is one line of an order.
type Line struct {
	SKU      string  `json:"sku" validate:"min=3,max=20"`
	Quantity int     `json:"quantity" validate:"min=1,max=1000"`
	Price    float64 `json:"price" validate:"min=0"`
	Unit     string  `json:"unit" validate:"oneof=each box kg"`
}

// WriteArgs is the input of the text workload.
type WriteArgs struct {
	_       struct{} `tool:"Writes a file" name:"text"`
	Path    string   `json:"path" validate:"min=1"`
	Content string   `json:"content"`
}

// ListArgs is the input of the rows workload.
type ListArgs struct {
	_     struct{} `tool:"Lists accounts" name:"rows"`
	Limit int      `json:"limit" validate:"min=1,max=500"`
}

// Total is a result of one number.
type Total struct {
	Total float64 `json:"total"`
}

// Receipt names what was stored and gives its size.
type Receipt struct {
	ID   string `json:"id"`
	Size int    `json:"size"`
}

// Page is the result of the rows workload.
type Page struct {
	Rows []Account `json:"rows"`
}

// Account is one record of a Page.
type Account struct {
	ID      int      `json:"id"`
	Name    string   `json:"name"`
	Email   string   `json:"email"`
	City    string   `json:"city"`
	Balance float64  `json:"balance"`
	Active  bool     `json:"active"`
	Tags    []string `json:"tags"`
}

// Service has the five handlers. They do next to nothing, so that a timing is the library's.
type Service struct{ accounts []Account }

// NewService returns a Service with 500 accounts.
func NewService() *Service {
	accounts := make([]Account, 500)
	for i := range accounts {
		accounts[i] = Account{
			ID:      100_000 + i,
			Name:    fmt.Sprintf("Account holder %d", i),
			Email:   fmt.Sprintf("holder.%d@example.com", i),
			City:    "Newcastle upon Tyne",
			Balance: float64(i*1237) / 100,
			Active:  i%3 != 0,
			Tags:    []string{"retail", "north"},
		}
	}
	return &Service{accounts}
}

// Add handles the tiny workload.
func (*Service) Add(_ context.Context, in AddArgs) (Total, error) {
	return Total{in.A + in.B}, nil
}

// Save handles the typical workload.
func (*Service) Save(_ context.Context, in ContactArgs) (Receipt, error) {
	return Receipt{in.Email, len(in.First) + len(in.Last) + len(in.Company) + len(in.Stage) + len(in.Tags) + in.Age}, nil
}

// Price handles the nested workload.
func (*Service) Price(_ context.Context, in OrderArgs) (Total, error) {
	var total float64
	for i := range in.Lines {
		total += float64(in.Lines[i].Quantity) * in.Lines[i].Price
	}
	return Total{total}, nil
}

// Write handles the text workload.
func (*Service) Write(_ context.Context, in WriteArgs) (Receipt, error) {
	return Receipt{in.Path, len(in.Content)}, nil
}

// List handles the rows workload.
func (s *Service) List(_ context.Context, in ListArgs) (Page, error) {
	return Page{s.accounts[:in.Limit]}, nil
}

// Names lists the workloads, which are also the names of their tools.
func Names() []string { return []string{"tiny", "typical", "nested", "text", "rows"} }

//go:embed schemas
var schemas embed.FS

// Schema returns a workload's rules as JSON Schema, for the libraries that do not read validate tags.
func Schema(name string) json.RawMessage {
	schema, err := schemas.ReadFile("schemas/" + name + ".json")
	if err != nil {
		panic(err)
	}
	return schema
}

// Arguments returns the call that a workload is timed on.
func Arguments(name string) string {
	switch name {
	case "tiny":
		return `{"a":2.5,"b":40}`
	case "typical":
		return `{"first":"Ada","last":"Lovelace","email":"ada@example.com","company":"Analytical Engines",` +
			`"stage":"customer","age":36,"active":true,"tags":["maths","london"]}`
	case "nested":
		return Order(200)
	case "text":
		const line = `\tif err := store.Save(ctx, \"report.txt\", data); err != nil { return err }\n`
		return `{"path":"store/save.go","content":"` + strings.Repeat(line, 64<<10/len(line)) + `"}`
	case "rows":
		return `{"limit":500}`
	}
	panic("unknown workload " + name)
}

// Order returns the arguments of an order with n lines of about 60 bytes each.
func Order(n int) string {
	units := []string{"each", "box", "kg"}
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"sku":"SKU-%06d","quantity":%d,"price":%d.25,"unit":%q}`, i, 1+i%20, 1+i%90, units[i%3])
	}
	return `{"customer":"Analytical Engines","lines":[` + strings.Join(lines, ",") + `]}`
}
