package oteltool_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/oteltool"
)

func ExampleInstrument() {
	exporter := tracetest.NewInMemoryExporter()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))

	registry := tooltag.NewRegistry(oteltool.Instrument(&oteltool.Options{TracerProvider: provider}))
	ping := tooltag.Func("ping", "Checks the service", func(context.Context, struct{}) (string, error) { return "up", nil })
	if err := registry.Register(ping); err != nil {
		log.Fatal(err)
	}
	registry.Invoke(context.Background(), "ping", nil)
	registry.Invoke(context.Background(), "ping", `{"host":"a"}`)

	for _, span := range exporter.GetSpans() {
		fmt.Println(span.Name, span.Status)
	}
	// Output:
	// execute_tool ping {Unset }
	// execute_tool ping {Error VALIDATION_FAILED}
}
