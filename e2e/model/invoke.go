//go:build e2e || slow

package model

type invoke struct{ agent, prompt string }

func (invoke) isAction() {}

// Invoke calls a remote agent that the user has declared. Only Gemini CLI can.
func Invoke(agent, prompt string) Step { return Step{action: invoke{agent, prompt}} }
