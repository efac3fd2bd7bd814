package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tooltag/tooltag"
)

// Next is an input for [Agent.Run] or [RunAs] that carries on from an earlier [Result], which stays as it is.
type Next struct {
	from      *Result
	input     any
	resume    bool
	decisions map[string]tooltag.Decision
}

// Continue returns the input for a new run in the same conversation. On a nil Result it starts a conversation.
// Calls that await approval are dropped: they never run, and the model sees that they did not.
func (r *Result) Continue(input any) Next { return Next{from: r, input: input} }

// Resume returns the input that carries on a run that ended early. Calls that have finished are not repeated.
//
// The keys of decisions are IDs from Pending. An approved call runs, and then so do the calls that were held back
// behind it. A denied one goes back to the model as refused. One that is left out still awaits approval.
//
// A run that ran out of steps gets as many again. If the run cannot be resumed, Run returns r itself with the error.
//
// Resuming one result twice runs its approved calls twice, with the same IDs.
func (r *Result) Resume(decisions map[string]tooltag.Decision) Next {
	return Next{from: r, resume: true, decisions: maps.Clone(decisions)}
}

// check refuses what cannot be carried on, before anything runs.
func (n Next) check() error {
	from := n.from
	if from != nil && !from.intact() {
		return errors.New("agent: the earlier run is damaged: its calls, results and pending calls do not match")
	}
	switch {
	case !n.resume:
		return nil
	case from == nil || from.state.Tools == "" || len(from.Messages) == 0:
		return errors.New("agent: there is no run to resume")
	case from.Stop == StopDone:
		return errors.New("agent: the run has finished; use Continue to add to its conversation")
	}
	for _, id := range slices.Sorted(maps.Keys(n.decisions)) {
		if _, ok := from.pending(id); !ok {
			return fmt.Errorf("agent: no call with the ID %q awaits approval", id)
		}
	}
	return nil
}

// intact reports whether the end of the run, which carrying on relies on, is as the agent left it.
func (r *Result) intact() bool {
	n := len(r.Messages)
	if r.state.Stale < 0 || r.state.Stale > n || n > 0 && len(r.Messages[n-1].Calls) > 0 {
		return false
	}
	if len(r.Pending) == 0 {
		return r.Stop != StopApproval
	}
	if n < 2 || len(r.Steps) == 0 {
		return false
	}
	calls, results := r.Messages[n-2].Calls, r.Messages[n-1].Results
	if len(calls) != len(results) {
		return false
	}
	waiting := 0
	for i, res := range results {
		if _, listed := r.pending(calls[i].ID); listed != awaitsApproval(res) {
			return false
		} else if listed {
			waiting++
		}
	}
	return waiting == len(r.Pending)
}

func (r *Result) pending(id string) (tooltag.Call, bool) {
	i := slices.IndexFunc(r.Pending, func(c tooltag.Call) bool { return c.ID == id })
	if i < 0 {
		return tooltag.Call{}, false
	}
	return r.Pending[i], true
}
