package bridge

// Usage is what a peer reported for one turn. Nil is unknown, which is not zero.
type Usage struct {
	InputTokens  *int64   `json:"input_tokens,omitempty"` // cached ones included
	OutputTokens *int64   `json:"output_tokens,omitempty"`
	CostUSD      *float64 `json:"cost_usd,omitempty"`
}

// Plus returns the sum of two turns' usage. A figure is unknown if it is in both.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		InputTokens:  plus(u.InputTokens, v.InputTokens),
		OutputTokens: plus(u.OutputTokens, v.OutputTokens),
		CostUSD:      plus(u.CostUSD, v.CostUSD),
	}
}

// Minus returns what a task has used since an earlier total. A figure that was unknown
// then counts in full.
func (u Usage) Minus(earlier Usage) Usage {
	return Usage{
		InputTokens:  minus(u.InputTokens, earlier.InputTokens),
		OutputTokens: minus(u.OutputTokens, earlier.OutputTokens),
		CostUSD:      minus(u.CostUSD, earlier.CostUSD),
	}
}

func minus[T int64 | float64](a, b *T) *T {
	if a == nil || b == nil {
		return a
	}
	return new(*a - *b)
}

func plus[T int64 | float64](a, b *T) *T {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(*a + *b)
}
