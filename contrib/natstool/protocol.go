// Package natstool runs tools on other machines, through NATS. A worker connects outwards and [Serve]s a registry; a
// caller [Connect]s and gets its tools as ordinary ones. Workers of one service share the calls in a queue group.
//
// A call that may have reached a worker is never sent again, so a write runs at most once. If its reply is lost, the
// error says that it may have run, and is retryable only for a read-only or idempotent tool.
//
// NATS credentials decide who may call which tool, and who may approve. For a service S, callers publish to:
//
//	$SRV.PING.S                       find the workers
//	tooltag.S.tools.DIGEST            fetch their definitions
//	tooltag.S.call.TOOL.REVISION      call a tool
//	tooltag.S.approved.TOOL.REVISION  call a tool with the host's approval
//	tooltag.S.worker.ID               carry on a message that needs several parts
//	tooltag.S.cancel                  cancel a call
//
// Workers answer to the caller's inbox, and publish to tooltag.S.changed when they come, change or go.
package natstool

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
)

const (
	// beat is how often a worker tells each caller that its call is still in hand. Silence is counted in beats rather
	// than on the clock, so a process that was itself paused does not blame its peer.
	beat = time.Second
	// callerPatience is the beats of silence after which a reply counts as lost. It outlasts nats.go's default wait
	// before a reconnection.
	callerPatience = 5
	// workerPatience is the beats that a worker waits for a caller in the middle of a long message. It is generous
	// because the caller may be busy in its progress callback.
	workerPatience = 30
)

func everyBeat(stop <-chan struct{}, tick func()) {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			tick()
		}
	}
}

// The third token of a call's subject. An approval travels in the subject so that permissions can govern it.
const (
	verbCall     = "call"
	verbApproved = "approved"
)

// token matches text that stays one literal token in a subject. It is also what the services API allows in a name.
var token = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

// subjects names the subjects of one service.
type subjects struct{ service string }

func subjectsOf(service string) (subjects, error) {
	if !token.MatchString(service) {
		return subjects{}, fmt.Errorf("natstool: service name %q must be 1 to 128 letters, digits, dashes or underscores", service)
	}
	return subjects{service}, nil
}

func (s subjects) root() string               { return "tooltag." + s.service + "." }
func (s subjects) ping() string               { return micro.APIPrefix + ".PING." + s.service }
func (s subjects) changed() string            { return s.root() + "changed" }
func (s subjects) cancel() string             { return s.root() + "cancel" }
func (s subjects) worker(id string) string    { return s.root() + "worker." + id }
func (s subjects) tools(digest string) string { return s.root() + "tools." + digest }
func (s subjects) call(verb, tool, revision string) string {
	return s.root() + verb + "." + tool + "." + revision
}

func (s subjects) verb(callSubject string) string {
	_, rest, _ := strings.Cut(callSubject[len("tooltag."):], ".")
	verb, _, _ := strings.Cut(rest, ".")
	return verb
}

// presence is what a worker says of itself, in the metadata of its service.
type presence struct {
	worker  string // stays the same while the registry changes, unlike the service's ID
	since   int64  // when the worker first said this, in Unix nanoseconds; grows with each change
	catalog string // the digest of its definitions; empty once it is leaving
}

const protocolVersion = "1"

func (p presence) metadata() map[string]string {
	return map[string]string{
		"tooltag.protocol": protocolVersion,
		"tooltag.worker":   p.worker,
		"tooltag.since":    strconv.FormatInt(p.since, 10),
		"tooltag.catalog":  p.catalog,
	}
}

func parsePresence(metadata map[string]string) (presence, bool) {
	since, err := strconv.ParseInt(metadata["tooltag.since"], 10, 64)
	p := presence{worker: metadata["tooltag.worker"], since: since, catalog: metadata["tooltag.catalog"]}
	return p, err == nil && metadata["tooltag.protocol"] == protocolVersion && (p.catalog == "" || token.MatchString(p.catalog))
}

// denial returns the connection's last error if it is not the one seen before, and is the broker's refusal of a
// subject that contains one of the given parts. The broker reports a refusal to the connection, not to the request.
func denial(conn *nats.Conn, before error, parts ...string) error {
	err := conn.LastError()
	if !errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, before) {
		return nil
	}
	for _, part := range parts {
		if strings.Contains(err.Error(), part) {
			return err
		}
	}
	return nil
}
