package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/tooltag/tooltag"
)

// Codes of this service's own, which tell the model what went wrong.
const (
	codeNotFound   tooltag.Code = "CONTACT_NOT_FOUND"
	codeEmailTaken tooltag.Code = "EMAIL_TAKEN"
)

// CRM keeps contacts in the database that it is given.
type CRM struct{ db *sql.DB }

// NewCRM creates the contacts table if it is missing.
func NewCRM(ctx context.Context, db *sql.DB) (*CRM, error) {
	_, err := db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS contacts (
		id    INTEGER PRIMARY KEY AUTOINCREMENT,
		name  TEXT NOT NULL,
		email TEXT NOT NULL UNIQUE COLLATE NOCASE,
		stage TEXT NOT NULL,
		phone TEXT)`)
	return &CRM{db}, err
}

// Stage is a contact's place in the sales pipeline.
type Stage string

// EnumValues limits every Stage argument to these values.
func (Stage) EnumValues() []Stage { return []Stage{"lead", "customer", "former"} }

// Contact is one row of the database.
type Contact struct {
	ID    int64   `json:"id" param:"integer: The contact's ID"`
	Name  string  `json:"name" param:"string: Full name"`
	Email string  `json:"email" param:"string: Email address"`
	Stage Stage   `json:"stage" param:"string: Place in the sales pipeline"`
	Phone *string `json:"phone,omitempty" param:"string: Phone number, if known"`
}

const columns = "id, name, email, stage, phone"

// CreateArgs are the arguments of CreateContact.
type CreateArgs struct {
	_     struct{} `tool:"Adds a contact and returns it with its new ID"`
	Name  string   `json:"name" param:"string: Full name" validate:"min=1,max=100"`
	Email string   `json:"email" param:"string: Email address, which no other contact may have" validate:"email"`
	Stage Stage    `json:"stage" param:"string: Place in the sales pipeline" default:"lead"`
	Phone *string  `json:"phone" param:"string: Phone number, such as +442079460000" validate:"e164"`
}

// CreateContact inserts a contact.
func (c *CRM) CreateContact(ctx context.Context, in CreateArgs) (Contact, error) {
	taken := &tooltag.ToolError{Code: codeEmailTaken, Message: "a contact already has this email address"}
	return c.one(ctx, taken, `INSERT INTO contacts (name, email, stage, phone) VALUES (?, ?, ?, ?)
		ON CONFLICT (email) DO NOTHING RETURNING `+columns, in.Name, in.Email, in.Stage, in.Phone)
}

// SearchArgs are the arguments of SearchContacts. A description that opens with "Optional" makes its field so.
type SearchArgs struct {
	_     struct{} `tool:"Lists contacts, oldest first" hints:"readonly" returns:"The matching contacts"`
	Email string   `json:"email" param:"string: Optional - Part of an email address"`
	Stage Stage    `json:"stage" param:"string: Optional - Only contacts at this stage"`
	Limit int      `json:"limit" param:"integer: Most contacts to return" default:"20" validate:"min=1,max=100"`
}

// SearchContacts uses instr rather than LIKE, so a % or _ from the model is plain text.
func (c *CRM) SearchContacts(ctx context.Context, in SearchArgs) ([]Contact, error) {
	return c.query(ctx, `SELECT `+columns+` FROM contacts
		WHERE instr(lower(email), lower(?)) AND ? IN ('', stage) ORDER BY id LIMIT ?`, in.Email, in.Stage, in.Limit)
}

// UpdateArgs are the arguments of UpdateContact. Nullable tells a phone that is left out from one sent as null.
type UpdateArgs struct {
	_     struct{}                 `tool:"Changes the given fields of a contact" hints:"idempotent"`
	ID    int64                    `json:"id" param:"integer: Required - The contact's ID"`
	Stage *Stage                   `json:"stage" param:"string: The new stage"`
	Phone tooltag.Nullable[string] `json:"phone" param:"string: The new phone number, or null to remove it" validate:"e164"`
}

// UpdateContact changes only what the call names.
func (c *CRM) UpdateContact(ctx context.Context, in UpdateArgs) (Contact, error) {
	phone := sql.NullString{String: in.Phone.Value, Valid: !in.Phone.Null}
	return c.one(ctx, notFound(in.ID), `UPDATE contacts SET stage = coalesce(?, stage), phone = iif(?, ?, phone)
		WHERE id = ? RETURNING `+columns, in.Stage, in.Phone.Set, phone, in.ID)
}

// DeleteArgs are the arguments of DeleteContact.
type DeleteArgs struct {
	_  struct{} `tool:"Deletes a contact and returns what it held" hints:"destructive,approval"`
	ID int64    `json:"id" param:"integer: The contact's ID"`
}

// DeleteContact runs only once the host has approved the call.
func (c *CRM) DeleteContact(ctx context.Context, in DeleteArgs) (Contact, error) {
	return c.one(ctx, notFound(in.ID), `DELETE FROM contacts WHERE id = ? RETURNING `+columns, in.ID)
}

func notFound(id int64) error {
	return &tooltag.ToolError{Code: codeNotFound, Message: fmt.Sprintf("no contact has ID %d; find IDs with searchContacts", id)}
}

func (c *CRM) one(ctx context.Context, ifNone error, statement string, args ...any) (Contact, error) {
	contacts, err := c.query(ctx, statement, args...)
	if err != nil {
		return Contact{}, err
	}
	if len(contacts) == 0 {
		return Contact{}, ifNone
	}
	return contacts[0], nil
}

func (c *CRM) query(ctx context.Context, statement string, args ...any) ([]Contact, error) {
	rows, err := c.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var contacts []Contact
	for rows.Next() {
		var row Contact
		if err := rows.Scan(&row.ID, &row.Name, &row.Email, &row.Stage, &row.Phone); err != nil {
			return nil, err
		}
		contacts = append(contacts, row)
	}
	return contacts, rows.Err()
}
