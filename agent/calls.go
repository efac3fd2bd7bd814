package agent

import (
	"context"
	"slices"

	"github.com/tooltag/tooltag"
)

const (
	unreadableCall = "Your reply could not be read, so nothing ran. Send the call or answer again, as valid JSON that fits its schema."

	// codeAnswerNotAlone refuses an answer that was written before the results of its own turn were known.
	codeAnswerNotAlone tooltag.Code = "ANSWER_NOT_ALONE"
)

// respond gives each call of the latest reply its result.
func (r *run) respond(ctx context.Context, reply Response, allowed bool) {
	calls := reply.Calls
	results := make([]tooltag.ToolResult, len(calls))
	due := make([]int, 0, len(calls))
	for i, call := range calls {
		r.events.emit(Event{Kind: EventCall, Step: len(r.res.Steps), Call: call})
		answer := r.isAnswer(call.Name)
		switch {
		case reply.Finish == FinishMaxTokens:
			// Even a call that looks whole: an SDK may have closed its arguments, and its siblings are lost.
			results[i] = refuse(call, tooltag.CodeTruncatedArguments,
				"Your reply hit the token limit, so none of its calls ran. Send fewer or shorter calls.")
		case reply.Finish == FinishMalformed:
			results[i] = refuse(call, tooltag.CodeMalformedArguments, unreadableCall)
		case reply.Finish != FinishComplete && reply.Finish != FinishPaused:
			results[i] = refuse(call, tooltag.CodeSkipped, "Your reply was stopped, so none of its calls ran.")
		case answer && len(calls) > 1:
			results[i] = refuse(call, codeAnswerNotAlone,
				"The answer was not taken, because it must be the only call in its turn. Read any other results, then give it again.")
		case answer:
			results[i] = r.answerByCall(ctx, call)
		case !allowed:
			results[i] = refuse(call, tooltag.CodeSkipped, "Tools cannot be used now. Answer from what you have.")
		default:
			due = append(due, i)
			continue
		}
		r.events.emit(Event{Kind: EventResult, Step: len(r.res.Steps), Call: call, Result: results[i]})
	}
	r.res.Messages = append(r.res.Messages, Message{Role: RoleTool})
	r.settle(ctx, calls, results, due)
}

// decide dispatches the calls of the last turn that awaited approval, and those that were held back for them.
func (r *run) decide(ctx context.Context, decisions map[string]tooltag.Decision) {
	turn := r.res.Messages[len(r.res.Messages)-2:]
	calls, results := slices.Clone(turn[0].Calls), slices.Clone(turn[1].Results)
	var due []int
	// A call that follows a failed write was skipped for that reason too, and stays so.
	waiting, failed := false, false
	for i, res := range results {
		switch {
		case awaitsApproval(res):
			calls[i], _ = r.res.pending(calls[i].ID)
			calls[i].Decision = decisions[calls[i].ID]
			waiting = true
		case res.Error == nil || res.Error.Code == codeAnswerNotAlone:
			continue
		case res.Error.Code != tooltag.CodeSkipped || res.Metadata.Attempts > 0:
			hints := r.hints(res.Metadata.Tool)
			failed = failed || !hints.ReadOnly && !hints.Parallel
			continue
		case !waiting || failed:
			continue
		}
		due = append(due, i)
		r.events.emit(Event{Kind: EventCall, Step: len(r.res.Steps), Call: calls[i]})
	}
	r.settle(ctx, calls, results, due)
}

// settle dispatches the calls that are due, and makes results those of the last turn.
func (r *run) settle(ctx context.Context, calls []tooltag.Call, results []tooltag.ToolResult, due []int) {
	res := r.res
	batch := calls
	if len(due) < len(calls) {
		batch = make([]tooltag.Call, len(due))
		for j, i := range due {
			batch[j] = calls[i]
		}
	}
	res.Pending = nil
	for j, result := range r.dispatch(ctx, batch) {
		results[due[j]] = result
		if awaitsApproval(result) {
			res.Pending = append(res.Pending, *result.Pending)
		}
		if (result.Success || result.Metadata.Attempts > 0) && !r.hints(result.Metadata.Tool).ReadOnly {
			res.MayHaveWritten = true
		}
		r.events.emit(Event{Kind: EventResult, Step: len(res.Steps), Call: batch[j], Result: result})
	}
	res.Steps[len(res.Steps)-1].Results = results
	res.Messages[len(res.Messages)-1].Results = results
}

// dispatch runs calls on the agent's tools as they are now, so that one that was withdrawn cannot be called.
func (r *run) dispatch(ctx context.Context, calls []tooltag.Call) []tooltag.ToolResult {
	if len(calls) == 0 {
		return nil
	}
	tools, err := r.agent.currentTools()
	if err != nil {
		return refuseAll(calls, tooltag.CodeInternalError, "The tools are not available, so nothing ran.")
	}
	ctx = r.events.withProgress(ctx, len(r.res.Steps), calls)
	if r.cfg.Timeout == 0 {
		return tools.live.DispatchAll(ctx, calls)
	}
	return tools.timed.DispatchAll(ctx, calls)
}

// hints returns those of an offered tool. Any other counts as one that writes.
func (r *run) hints(name string) tooltag.Hints {
	if tool, ok := r.offer.tools.Lookup(name); ok {
		return tool.Hints()
	}
	return tooltag.Hints{}
}

func awaitsApproval(res tooltag.ToolResult) bool {
	return res.Pending != nil && res.Error != nil && res.Error.Code == tooltag.CodeApprovalRequired
}

func refuse(call tooltag.Call, code tooltag.Code, message string) tooltag.ToolResult {
	res := (&tooltag.ToolError{Code: code, Message: message}).Result()
	res.Metadata.Tool, res.Metadata.CallID = call.Name, call.ID
	return res
}

func refuseAll(calls []tooltag.Call, code tooltag.Code, message string) []tooltag.ToolResult {
	results := make([]tooltag.ToolResult, len(calls))
	for i, call := range calls {
		results[i] = refuse(call, code, message)
	}
	return results
}
