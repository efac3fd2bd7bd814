package geminitool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"google.golang.org/genai"

	"github.com/tooltag/tooltag/agent"
	"github.com/tooltag/tooltag/agent/translate"
)

// recordingClient returns a client like the given one, whose transport is
// wrapped in a recorder.
func recordingClient(client *genai.Client) (*genai.Client, error) {
	if client == nil {
		return nil, errors.New("the client is nil")
	}
	config := client.ClientConfig()
	config.HTTPClient = copyOf(config.HTTPClient)
	config.HTTPClient.Transport = recorder{cmp.Or(config.HTTPClient.Transport, http.DefaultTransport)}

	// NewClient fills these in from the environment, but refuses to be given them.
	if config.Backend == genai.BackendGeminiAPI {
		config.Project, config.Location = "", ""
	}
	if config.APIKey != "" {
		config.Credentials = nil
	}
	twin, err := genai.NewClient(context.Background(), &config)
	if err != nil {
		// The SDK's error prints the whole configuration, key included.
		return nil, errors.New("the client's configuration is not valid; make it with genai.NewClient")
	}
	return twin, nil
}

// A recorder copies each good response, as the SDK reads it, into the
// recording that its request's context carries.
type recorder struct{ next http.RoundTripper }

type recordingKey struct{}

// A recording holds what the server sent during one Generate.
type recording struct {
	sdkRetries bool            // the SDK retries a failed request by itself
	bodies     []*bytes.Buffer // of good responses
	sent       bool            // a request reached the transport
	accepted   bool            // the last one got a good status
	retryAfter string          // the last one's Retry-After header
}

func (t recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := t.next.RoundTrip(req)
	rec, ok := req.Context().Value(recordingKey{}).(*recording)
	if !ok {
		return res, err
	}
	rec.sent, rec.accepted, rec.retryAfter = true, false, ""
	if err != nil {
		return nil, err
	}
	rec.accepted, rec.retryAfter = res.StatusCode/100 == 2, res.Header.Get("Retry-After")
	if rec.accepted {
		body := new(bytes.Buffer)
		rec.bodies = append(rec.bodies, body)
		res.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(res.Body, body), res.Body}
	}
	return res, nil
}

// nextEvent returns the raw form of the chunk that the SDK has just yielded.
// The SDK yields one for each event, and stops at anything else.
func (rec *recording) nextEvent() (c chunk, err error) {
	body := rec.bodies[len(rec.bodies)-1]
	_, data, _ := bytes.Cut(body.Bytes(), []byte("data:"))
	dec := json.NewDecoder(bytes.NewReader(data))
	err = dec.Decode(&c)
	body.Next(body.Len() - len(data) + int(dec.InputOffset()))
	return c, err
}

// explain marks the SDK's error as transient if another try may succeed and
// the SDK has not made it.
func (rec *recording) explain(ctx context.Context, err error) error {
	e, reported := errors.AsType[genai.APIError](err)
	switch {
	case rec.accepted && !reported:
		return translate.Dropped(ctx, err)
	case ctx.Err() != nil, !rec.sent, rec.sdkRetries && !rec.accepted:
		return err
	case !reported:
		return &agent.TransientError{Err: err}
	}
	switch e.Code {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return &agent.TransientError{Err: err, RetryAfter: rec.delay(e)}
	}
	return err
}

// delay returns the wait that the server asked for, or 0. Google gives it in a
// google.rpc.RetryInfo; a gateway may give it in a header.
func (rec *recording) delay(e genai.APIError) time.Duration {
	for _, detail := range e.Details {
		text, _ := detail["retryDelay"].(string)
		if d, err := time.ParseDuration(text); err == nil && d > 0 {
			return d
		}
	}
	seconds, err := strconv.ParseUint(rec.retryAfter, 10, 32)
	if err != nil {
		return 0
	}
	return time.Duration(seconds) * time.Second
}
