package claude

import "huddle/internal/bridge"

// A usageReport is the fields of a result that give usage.
type usageReport struct {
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
func (r usageReport) usage(before *float64) (u bridge.Usage) {
	for _, m := range r.Models {
		u = u.Plus(bridge.Usage{
			InputTokens: new(
				m.InputTokens + m.CacheReadInputTokens + m.CacheCreationInputTokens,
			),
			OutputTokens: &m.OutputTokens,
			CostUSD:      &m.CostUSD,
		})
	}
	if r.Models != nil {
		return u
	}
	if t := r.Tokens; t != nil {
		u.InputTokens = new(t.Input + t.Read + t.Created)
		u.OutputTokens = &t.Output
	}
	if before != nil && r.Spent != nil && *r.Spent >= *before {
		u.CostUSD = new(*r.Spent - *before)
	}
	return u
}
