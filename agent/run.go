package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tooltag/tooltag"
)

// A run is one call of Run or RunAs. It only appends to its conversation, so a step costs the same however long
// that has become.
type run struct {
	agent  *Agent
	cfg    *Config
	kind   answerKind // nil for text
	offer  *offer
	system string
	events *watcher // nil when nobody is watching
	res    *Result

	answered bool
	answer   any
}

func (a *Agent) run(ctx context.Context, input any, kind answerKind) (any, *Result, error) {
	started := time.Now()
	if a.cfg.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, a.cfg.Timeout)
		defer cancel()
	}
	next, ok := input.(Next)
	if !ok {
		next = Next{input: input}
	}
	r := &run{agent: a, cfg: &a.cfg, kind: kind, res: &Result{}}
	ctx, r.events = watch(ctx)
	defer r.events.close()

	err := r.start(ctx, next)
	if from := next.from; err != nil && from != nil && (next.resume || len(from.Pending) > 0) {
		return nil, from, err // so that `res, err = a.Run(ctx, res.Resume(...))` cannot lose the run
	}
	if err == nil {
		if next.resume {
			r.resume(ctx, next.decisions)
		}
		r.res.Stop, err = r.loop(ctx)
	} else {
		r.res.Stop, err = failure(ctx, err)
	}
	r.res.Duration += time.Since(started)
	return r.answer, r.res, err
}

// start sets up the conversation, the system prompt and the tools.
func (r *run) start(ctx context.Context, next Next) error {
	res := r.res
	if next.from != nil {
		// Clipped, so that two runs from one result cannot append over each other.
		res.Messages, res.state = slices.Clip(next.from.Messages), next.from.state
	}
	if err := next.check(); err != nil {
		return err
	}
	tools, err := r.agent.currentTools()
	if err != nil {
		return err
	}
	if r.offer, err = tools.offer(r.kind, r.cfg.AnswerOptions); err != nil {
		return err
	}
	earlier, system := len(res.Messages), res.state.System
	if next.resume {
		if ctx.Err() != nil {
			_, err := failure(ctx, nil)
			return err
		}
		*res = *next.from
		res.Messages, res.Steps = slices.Clone(res.Messages), slices.Clone(res.Steps)
	} else {
		first, err := r.agent.userMessage(next.input)
		if err != nil {
			return err
		}
		if system, err = r.agent.system(ctx); err != nil {
			return err
		}
		res.Messages, res.state.SpentSteps = append(res.Messages, first), 0
	}
	if system != res.state.System || r.offer.digest != res.state.Tools {
		res.state.System, res.state.Tools, res.state.Stale = system, r.offer.digest, earlier
	}
	r.system = system
	if r.kind != nil {
		r.system = paragraphs(system, r.answerHint())
	}
	return nil
}

// resume finishes the turn in which the run ended, so that the model can be asked again.
func (r *run) resume(ctx context.Context, decisions map[string]tooltag.Decision) {
	res := r.res
	if res.Stop == StopMaxSteps {
		res.state.SpentSteps = 0
	}
	if len(res.Pending) > 0 {
		r.decide(ctx, decisions)
		return
	}
	paused := len(res.Steps) > 0 && res.Steps[len(res.Steps)-1].Finish == FinishPaused
	if res.Messages[len(res.Messages)-1].Role == RoleAssistant && !paused {
		r.say("Carry on. Give your final answer whole, not as the rest of your last reply.") // Result.Text is one reply
	}
}

func (r *run) loop(ctx context.Context) (Stop, error) {
	limit := cmp.Or(r.cfg.MaxSteps, defaultMaxSteps)
	for {
		switch {
		case r.answered:
			return StopDone, nil
		case len(r.res.Pending) > 0:
			return StopApproval, approvalError(r.res.Pending)
		case ctx.Err() != nil:
			return failure(ctx, nil)
		case r.res.state.SpentSteps >= limit:
			return StopMaxSteps, errors.Join(fmt.Errorf("%w (%d)", ErrMaxSteps, limit), r.wrapUp(ctx))
		}
		if stop, err := r.step(ctx, false); err != nil {
			return stop, err
		}
	}
}

// wrapUp takes the extra step that Config.WrapUp allows.
func (r *run) wrapUp(ctx context.Context) error {
	if !r.cfg.WrapUp {
		return nil
	}
	r.say("You have used all your steps. Give your best final answer now, from what you have.")
	_, err := r.step(ctx, true)
	return err
}

// step asks the model once and acts on its reply. An error ends the run.
func (r *run) step(ctx context.Context, last bool) (Stop, error) {
	req := Request{
		System:     r.system,
		Messages:   slices.Clip(r.res.Messages),
		Tools:      r.offer.tools,
		AnswerTool: r.offer.answerName,
		AnswerKey:  r.offer.answerKey,
		Stale:      r.res.state.Stale,
		Settings:   r.cfg.Settings,
		Logger:     r.agent.logger(),
	}
	if last && r.kind == nil {
		req.ToolChoice = ToolsNone
	}
	reply, err := r.ask(ctx, req)
	if err != nil {
		return failure(ctx, fmt.Errorf("agent: asking the model: %w", err))
	}
	r.record(reply)

	if len(reply.Calls) > 0 {
		// Some servers ignore the tool choice, so it is enforced here.
		r.respond(ctx, reply, !last && req.ToolChoice != ToolsNone)
	}
	switch {
	case reply.Finish == FinishRefused:
		return StopRefused, ErrRefused
	case len(reply.Calls) > 0, reply.Finish == FinishPaused:
	case reply.Finish == FinishComplete:
		r.answerByText(ctx, reply.Text)
	case reply.Finish == FinishMaxTokens:
		return StopMaxTokens, ErrMaxTokens
	case reply.Finish == FinishMalformed:
		r.say(unreadableCall)
	default:
		return StopError, fmt.Errorf("agent: the reply ended for an unknown reason, %q", reply.Finish)
	}
	return "", nil
}

// record adds a reply to the steps and, unless it is empty, to the conversation: providers refuse an empty turn.
func (r *run) record(reply Response) {
	res := r.res
	res.state.SpentSteps++
	res.Model = cmp.Or(reply.Model, res.Model)
	res.Steps = append(res.Steps, Step{Text: reply.Text, Calls: reply.Calls, Finish: reply.Finish, Usage: reply.Usage})
	spoke := !blank(reply.Text)
	if spoke {
		res.Text = reply.Text
	}
	if spoke || len(reply.Calls) > 0 || reply.Finish == FinishPaused && len(reply.Native.Data) > 0 {
		res.Messages = append(res.Messages, Message{Role: RoleAssistant, Text: reply.Text, Calls: reply.Calls, Native: reply.Native})
	}
	r.events.emit(Event{Kind: EventReply, Step: len(res.Steps), Text: reply.Text, Usage: reply.Usage})
}

// say tells the model something, in the user's turn.
func (r *run) say(text string) {
	r.res.Messages = append(r.res.Messages, Message{Role: RoleUser, Text: text})
}

// failure says why a run cannot go on. If ctx has ended, that is the reason, however err puts it.
func failure(ctx context.Context, err error) (Stop, error) {
	ended := ctx.Err()
	if ended == nil {
		return StopError, err
	}
	if cause := context.Cause(ctx); !errors.Is(cause, ended) {
		ended = fmt.Errorf("%w: %w", ended, cause)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return StopTimeout, fmt.Errorf("%w: %w", ErrTimeout, ended)
	}
	return StopCanceled, fmt.Errorf("agent: %w", ended)
}

func approvalError(pending []tooltag.Call) error {
	names := make([]string, len(pending))
	for i, call := range pending {
		names[i] = call.Name
	}
	return fmt.Errorf("%w: %s", ErrApprovalRequired, strings.Join(names, ", "))
}
