package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/contrib/natstool"
)

// Warehouse is the service that each worker runs. It knows nothing of NATS.
type Warehouse struct{ worker string }

// CheckStockArgs declares the checkStock tool.
type CheckStockArgs struct {
	_   struct{} `tool:"Counts the units of a product" hints:"readonly"`
	SKU string   `json:"sku" param:"string: The product's code" validate:"min=3"`
}

// Stock is the result of checkStock.
type Stock struct {
	Units  int    `json:"units"`
	Worker string `json:"worker" param:"string: Which worker answered"`
}

// CheckStock stands in for a slow query.
func (w *Warehouse) CheckStock(CheckStockArgs) Stock {
	time.Sleep(50 * time.Millisecond)
	return Stock{Units: 12, Worker: w.worker}
}

// WriteOffArgs declares the writeOff tool.
type WriteOffArgs struct {
	_   struct{} `tool:"Writes off all units of a product" hints:"destructive,approval"`
	SKU string   `json:"sku" param:"string: The product's code" validate:"min=3"`
}

// WriteOff stands in for a write that must not run twice.
func (w *Warehouse) WriteOff(in WriteOffArgs) string { return w.worker + " wrote off " + in.SKU }

// A worker's settings go in its environment, since a URL can hold a password and arguments are public.
const (
	nameVariable = "WORKERS_EXAMPLE_NAME"
	urlVariable  = "WORKERS_EXAMPLE_URL"
)

// work is a worker process. It drains and exits on an interrupt or when its standard input closes.
func work(ctx context.Context, name, url string) error {
	registry := tooltag.NewRegistry()
	if err := registry.Register(&Warehouse{worker: name}); err != nil {
		return err
	}
	conn, err := nats.Connect(url, nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	fmt.Println("connected")

	ctx, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	return natstool.Serve(ctx, registry, conn, service, nil)
}

// startWorker runs this program again as a worker, and returns a function that stops it gracefully.
func startWorker(name, url string) (stop func() error, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), nameVariable+"="+name, urlVariable+"="+url)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = sync.OnceValue(func() error { return errors.Join(stdin.Close(), cmd.Wait()) })
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("starting worker %s: %w", name, errors.Join(err, stop()))
	}
	return stop, nil
}
