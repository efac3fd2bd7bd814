package main

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/tooltag/tooltag"
)

// GreetTool is the tool greet. Its fields with a param tag are the parameters.
type GreetTool struct {
	_        struct{} `tool:"Greets a person" hints:"readonly"`
	Name     string   `json:"name" param:"string: Who to greet" validate:"min=1"`
	Language string   `json:"language" param:"string: The language to use" enum:"en,fr" default:"en"`
}

// Execute runs on a copy of the registered value, with the call's arguments filled in.
func (g GreetTool) Execute() string {
	if g.Language == "fr" {
		return "Bonjour, " + g.Name + " !"
	}
	return "Hello, " + g.Name + "!"
}

// CreateUserTool has rules, a default, and two dependencies that the model cannot see or set.
type CreateUserTool struct {
	_     struct{} `tool:"Opens an account" name:"create-user" version:"1.1.0"`
	Login string   `json:"login" param:"string: Lower-case letters and digits" pattern:"^[a-z][a-z0-9]*$" validate:"min=2,max=30"`
	Email string   `json:"email" param:"string: Where to send the invitation" validate:"email"`
	Age   *int     `json:"age" param:"integer: Age in years" validate:"min=13,max=120"`
	Roles []string `json:"roles" param:"string[]: What the user may do" enum:"reader,editor,admin" default:"[\"reader\"]"`

	Log    *slog.Logger
	LastID *atomic.Int64 // a pointer, since every call has its own copy of the tool
}

// Account is the result of CreateUserTool.
type Account struct {
	ID    int64    `json:"id"`
	Login string   `json:"login"`
	Email string   `json:"email"`
	Age   *int     `json:"age,omitempty"`
	Roles []string `json:"roles"`
}

// Execute gives the account the next ID.
func (c CreateUserTool) Execute(ctx context.Context) Account {
	account := Account{ID: c.LastID.Add(1), Login: c.Login, Email: c.Email, Age: c.Age, Roles: c.Roles}
	c.Log.InfoContext(ctx, "account opened", "id", account.ID)
	return account
}

// DivideTool chooses what the model is told when it fails.
type DivideTool struct {
	_        struct{} `tool:"Divides one number by another" hints:"readonly" returns:"The quotient"`
	Dividend float64  `json:"dividend" param:"number: The number to divide"`
	Divisor  float64  `json:"divisor" param:"number: The number to divide by"`
}

// Execute refuses a zero divisor.
func (d DivideTool) Execute() (float64, error) {
	if d.Divisor == 0 {
		return 0, &tooltag.ToolError{
			Code:    tooltag.CodeValidationFailed,
			Message: fmt.Sprintf("%g cannot be divided by zero", d.Dividend),
			Issues:  []tooltag.Issue{{Path: "/divisor", Message: "must not be 0"}},
			Details: map[string]any{"dividend": d.Dividend},
		}
	}
	return d.Dividend / d.Divisor, nil
}
