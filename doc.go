// Package tooltag turns ordinary Go methods into tools that a language model can call.
//
// One declaration gives both the JSON Schema that the model reads and the checks that its call must pass:
//
//	type SearchArgs struct {
//		_     struct{} `tool:"Finds contacts by part of an email address" hints:"readonly"`
//		Email string   `json:"email" param:"string: Text to look for" validate:"min=2"`
//		Limit int      `json:"limit" param:"integer: Most rows to return" default:"10" validate:"min=1,max=100"`
//	}
//
//	func (c *CRM) SearchContacts(ctx context.Context, in SearchArgs) ([]Contact, error)
//
// [Registry.Register] finds the tools of a value, and [Registry.Invoke] or [Registry.Dispatch] calls one. A call never
// panics and has no Go error: its outcome is a [ToolResult], whose Output is what the model should read.
// [Func] and [Raw] make tools without tags, and an [Option] adds approval, limits, caching, retries or middleware.
package tooltag
