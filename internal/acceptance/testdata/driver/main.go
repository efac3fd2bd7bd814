// The driver answers requests about generated services, one JSON document each way. A generated file beside it
// declares services, in which each service has one tool that returns its argument.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"os"
	"reflect"

	"github.com/tooltag/tooltag"
)

type request struct {
	Service   int
	Arguments string
}

type reply struct {
	Fault               string
	Input, Output       json.RawMessage
	Code, Text          string
	Received            json.RawMessage
	Decodes, SameDecode bool
}

func main() {
	registries := map[int]*tooltag.Registry{}
	out := json.NewEncoder(os.Stdout)
	for in := json.NewDecoder(os.Stdin); in.More(); {
		var req request
		check(in.Decode(&req))
		if registry := registries[req.Service]; registry != nil {
			check(out.Encode(call(registry, req.Arguments)))
			continue
		}
		// The first request for a service registers it.
		registry := tooltag.NewRegistry(tooltag.ExactArguments())
		if err := registry.Register(services[req.Service]); err != nil {
			check(out.Encode(reply{Fault: err.Error()}))
			continue
		}
		registries[req.Service] = registry
		def := registry.Tools()[0].Definition()
		check(out.Encode(reply{Input: def.InputSchema, Output: def.OutputSchema}))
	}
}

func call(registry *tooltag.Registry, arguments string) reply {
	res := registry.Invoke(context.Background(), registry.Tools()[0].Name(), arguments)
	if !res.Success {
		return reply{Code: string(res.Error.Code), Text: res.Text()}
	}
	received, err := json.Marshal(res.Data)
	check(err)
	standard := reflect.New(reflect.TypeOf(res.Data))
	dec := json.NewDecoder(bytes.NewReader([]byte(arguments)))
	dec.UseNumber()
	decodes := dec.Decode(standard.Interface()) == nil
	return reply{
		Code: "ok", Text: res.Text(), Received: received,
		Decodes: decodes, SameDecode: reflect.DeepEqual(standard.Elem().Interface(), res.Data),
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
