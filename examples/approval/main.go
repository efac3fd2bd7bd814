// Approval pauses a delete until a person decides, and finishes it in a second process.
//
//	approval FOLDER request '{"name":"old.txt"}'   # the model's call: saved, not run
//	approval FOLDER approve                        # or deny
//
// The tool can delete only inside FOLDER. The waiting call is kept in pending.json, in the current folder.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/tooltag/tooltag"
)

// Files manages the files of one folder.
type Files struct{ root *os.Root }

// DeleteArgs are the arguments of DeleteFile. The approval hint stops every call until the host decides.
type DeleteArgs struct {
	_    struct{} `tool:"Deletes a file" hints:"destructive,approval"`
	Name string   `json:"name" param:"string: The file's name" validate:"min=1"`
}

// DeleteFile removes one file.
func (f *Files) DeleteFile(in DeleteArgs) (string, error) {
	if err := f.root.Remove(in.Name); err != nil {
		return "", err
	}
	return "Deleted " + in.Name, nil
}

const pendingFile = "pending.json"

// saved is a waiting call, with the folder that it was meant for.
type saved struct {
	Folder string       `json:"folder"`
	Call   tooltag.Call `json:"call"`
}

var errUsage = errors.New("usage: approval FOLDER (request ARGUMENTS | approve | deny)")

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return errUsage
	}
	folder, command := args[0], args[1]
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	registry := tooltag.NewRegistry()
	if err := registry.Register(&Files{root}); err != nil {
		return err
	}
	switch {
	case command == "request" && len(args) == 3:
		return request(ctx, registry, folder, args[2])
	case command == "approve":
		return decide(ctx, registry, folder, tooltag.Approved)
	case command == "deny":
		return decide(ctx, registry, folder, tooltag.Denied)
	}
	return errUsage
}

// request saves the call as it would run: already checked, repaired and defaulted.
func request(ctx context.Context, registry *tooltag.Registry, folder, arguments string) error {
	res := registry.Dispatch(ctx, tooltag.Call{ID: "call_1", Name: "deleteFile", Arguments: json.RawMessage(arguments)})
	if res.Pending == nil {
		return res.Err()
	}
	// Never replace a call that someone may be about to approve.
	file, err := os.OpenFile(pendingFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(saved{folder, *res.Pending}), file.Close()); err != nil {
		return err
	}
	fmt.Printf("Waiting for approval: %s %s\n", res.Pending.Name, res.Pending.Arguments)
	return nil
}

// decide dispatches the saved call. A Decision is never read from JSON, so only this code can give one.
func decide(ctx context.Context, registry *tooltag.Registry, folder string, decision tooltag.Decision) error {
	text, err := os.ReadFile(pendingFile)
	if err != nil {
		return err
	}
	var waiting saved
	if err := json.Unmarshal(text, &waiting); err != nil {
		return err
	}
	if waiting.Folder != folder {
		return fmt.Errorf("the waiting call is for the folder %s", waiting.Folder)
	}
	// Removed first, so that one approval cannot be spent twice.
	if err := os.Remove(pendingFile); err != nil {
		return err
	}
	waiting.Call.Decision = decision
	fmt.Println(registry.Dispatch(ctx, waiting.Call).Text())
	return nil
}
