package claude

import "huddle/internal/bridge"

// A bill is what a result says of usage.
type bill struct {
	// Models is the turn's, subagents included. Not every version has it.
	Models map[string]struct {
		InputTokens, CacheReadInputTokens, CacheCreationInputTokens, OutputTokens int64

		CostUSD float64
	} `json:"model_usage_since_last_result"`

	Tokens *struct {
		Input   int64 `json:"input_tokens"`
		Read    int64 `json:"cache_read_input_tokens"`
		Created int64 `json:"cache_creation_input_tokens"`
		Output  int64 `json:"output_tokens"`
	} `json:"usage"`
	Spent *float64 `json:"total_cost_usd"` // counts every earlier turn, even across a resume
}

// usage returns the turn's own, given what had been spent before it, if that is known.
func (b bill) usage(before *float64) (u bridge.Usage) {
	for _, m := range b.Models {
		u = u.Plus(bridge.Usage{
			InputTokens: new(m.InputTokens + m.CacheReadInputTokens + m.CacheCreationInputTokens), OutputTokens: &m.OutputTokens, CostUSD: &m.CostUSD,
		})
	}
	if b.Models != nil {
		return u
	}
	if t := b.Tokens; t != nil {
		u.InputTokens, u.OutputTokens = new(t.Input+t.Read+t.Created), &t.Output
	}
	if before != nil && b.Spent != nil && *b.Spent >= *before {
		u.CostUSD = new(*b.Spent - *before)
	}
	return u
}
