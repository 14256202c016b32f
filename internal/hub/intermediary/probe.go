package intermediary

import "context"

// Probe checks that the model's endpoint answers, and spends no tokens.
func (m *Intermediary) Probe(ctx context.Context) error { return m.client.Probe(ctx) }
