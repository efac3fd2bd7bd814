package main

import (
	"slices"
	"time"
)

// User describes itself and its fields, so the model knows what any tool that returns one means.
type User struct {
	_       struct{}  `param:"A person with an account"`
	ID      string    `json:"id" param:"string: The account's ID"`
	Name    string    `json:"name" param:"string: The name shown to other users"`
	Joined  time.Time `json:"joined" param:"string: When the account was opened"`
	Teams   []string  `json:"teams" param:"string[]: The teams that the person belongs to"`
	KeyHash []byte    `json:"-"` // never shown to the model
}

// Period stands for a type that other code shares, and which therefore has no tool tag.
type Period struct {
	From  time.Time `json:"from" param:"string: The start, included"`
	Until time.Time `json:"until" param:"string: The end, not included" validate:"gtfield=From"`
}

// Users declares its tools on itself, which suits methods with no arguments, one plain parameter or a shared type.
type Users struct {
	_ struct{} `tool:"Lists every user" method:"ListUsers" hints:"readonly"`
	_ struct{} `tool:"Gets one user, or null if there is none" method:"GetUserByID" hints:"readonly" arg:"id" param:"string: The account's ID" pattern:"^u[0-9]+$"`
	_ struct{} `tool:"Counts the accounts opened in a period" method:"CountJoined" hints:"readonly" returns:"The number of accounts"`

	all []User
}

// ListUsers returns every user.
func (u *Users) ListUsers() []User { return slices.Clone(u.all) }

// GetUserByID returns nil for an unknown ID.
func (u *Users) GetUserByID(id string) *User {
	for _, user := range u.all {
		if user.ID == id {
			return &user
		}
	}
	return nil
}

// CountJoined counts the accounts opened in p.
func (u *Users) CountJoined(p Period) (n int) {
	for _, user := range u.all {
		if !user.Joined.Before(p.From) && user.Joined.Before(p.Until) {
			n++
		}
	}
	return n
}

// Add has no tag, so it is not a tool.
func (u *Users) Add(user User) { u.all = append(u.all, user) }
