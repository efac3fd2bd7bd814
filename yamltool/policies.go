package yamltool

import (
	"context"
	"encoding/json"
	"regexp"

	"github.com/tooltag/tooltag"
	"github.com/tooltag/tooltag/internal/jsontree"
	"github.com/tooltag/tooltag/internal/tag"
	"github.com/tooltag/tooltag/internal/yamldoc"
)

// destructiveWord is why Matimo's SQL and shell tools need no requires_approval: it asks whenever one turns up.
var destructiveWord = regexp.MustCompile(`(?i)(^|[^a-z_])(alter|create|delete|destroy|drop|grant|insert|merge|purge|remove|rename|replace|revoke|truncate|update|upsert)\b`)

func (r *reader) hints(root *yamldoc.Node) tooltag.Hints {
	h := tag.Hints{Approval: r.flag(root.Get("requires_approval"), "requires_approval", false)}
	for _, n := range oneOrMore(root.Get("hints")) {
		h.Add(r.choice(n, "hint", tag.HintWords()...))
	}
	if h.ReadOnly && h.Destructive {
		r.fail(root.Get("hints").Line, "a tool cannot be both readonly and destructive; remove one")
	}
	return tooltag.Hints(h)
}

func (r *reader) policies(root *yamldoc.Node, hints tooltag.Hints, kind string) []tooltag.Option {
	opts := r.rateLimits(root.Get("rate_limiting"))
	if policy := r.retry(root.Get("error_handling")); policy.Attempts > 1 && isRepeatable(hints) {
		opts = append(opts, tooltag.Retry(policy))
	}
	if r.byName["sql"] != nil {
		opts = append(opts, approveIfDestructive("sql"))
	}
	if r.byName["command"] != nil && kind == "command" {
		opts = append(opts, approveIfDestructive("command"))
	}
	return opts
}

func approveIfDestructive(name string) tooltag.Option {
	return tooltag.NeedsApproval(func(_ context.Context, arguments json.RawMessage) bool {
		args, err := jsontree.Parse(arguments)
		return err != nil || args.Get(name) != nil && destructiveWord.MatchString(asText(args.Get(name)))
	})
}

func (r *reader) retry(n *yamldoc.Node) tooltag.RetryPolicy {
	if !r.checkKeys(n, "error_handling", retrySection) {
		return tooltag.RetryPolicy{}
	}
	policy := tooltag.RetryPolicy{
		Attempts: 1 + r.count(n.Get("retry"), "retry"),
		Initial:  r.duration(n.Get("initial_delay_ms"), "initial_delay_ms"),
		Max:      r.duration(n.Get("max_delay_ms"), "max_delay_ms"),
	}
	switch r.choice(n.Get("backoff_type"), "backoff_type", "exponential", "linear", "constant", "fixed") {
	case "linear":
		policy.Backoff = tooltag.Linear
	case "constant", "fixed":
		policy.Backoff = tooltag.Constant
	}
	if policy.Max > 0 {
		policy.Initial = min(policy.Initial, policy.Max)
	}
	return policy
}

func (r *reader) rateLimits(n *yamldoc.Node) []tooltag.Option {
	if !r.checkKeys(n, "rate_limiting", rateSection) || !r.flag(n.Get("enabled"), "enabled", true) {
		return nil
	}
	var opts []tooltag.Option
	limit := tooltag.Limit{
		PerSecond: r.amount(n.Get("requests_per_second"), "requests_per_second"),
		PerMinute: r.amount(n.Get("requests_per_minute"), "requests_per_minute"),
		Burst:     r.count(n.Get("burst_size"), "burst_size"),
	}
	if limit.PerSecond > 0 || limit.PerMinute > 0 {
		opts = append(opts, tooltag.RateLimit(limit))
	}
	if quota := r.count(n.Get("quota_per_hour"), "quota_per_hour"); quota > 0 {
		opts = append(opts, tooltag.RateLimit(tooltag.Limit{PerMinute: float64(quota) / 60, Burst: quota}))
	}
	if opts == nil {
		r.warn(n.Line, "rate_limiting sets no limit; add requests_per_minute")
	}
	return opts
}
