package yamltool_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/yamltool"
)

func ExampleLoad() {
	folder := fstest.MapFS{"orders.yaml": {Data: []byte(`
name: get-order
description: Gets one order
parameters:
  id: {type: string, required: true}
execution:
  type: http
  method: GET
  url: https://shop.example.com/orders/{id}
  headers:
    Authorization: Bearer {SHOP_TOKEN}
`)}} // or os.DirFS("tools"), or an embed.FS

	tools, err := yamltool.Load(folder, &yamltool.Options{DryRun: true})
	if err != nil {
		log.Fatal(err)
	}
	registry := tooltag.NewRegistry()
	if err := registry.Register(tools); err != nil {
		log.Fatal(err)
	}
	plan, err := tooltag.As[yamltool.Plan](registry.Invoke(context.Background(), "get-order", `{"id":"A 7"}`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Method, plan.URL, plan.Headers)
	// Output: GET https://shop.example.com/orders/A%207 map[Authorization:Bearer REDACTED]
}

func ExampleProblems() {
	_, err := yamltool.Load(fstest.MapFS{"date.yaml": {Data: []byte(`name: date
description: Tells the date
execution:
  type: command
  comand: date
`)}}, nil)
	for _, p := range yamltool.Problems(err) {
		fmt.Println(p)
	}
	// Output: date.yaml:5: unknown key "comand"; did you mean "command"?
}
