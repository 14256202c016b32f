package api

import "errors"

// Probes are the results of trying what the hub depends on. One that is nil was not tried.
type Probes struct {
	Integrity *Probe `json:"integrity,omitempty"` // of the database
	Write     *Probe `json:"write,omitempty"`     // to the database
	Model     *Probe `json:"model,omitempty"`
	Traces    *Probe `json:"traces,omitempty"`
}

// A Probe is the result of one try.
type Probe struct {
	Problem string `json:"problem,omitempty"` // "" if it succeeded
}

// NewProbe returns the result of a try that ended with err, which may be nil.
func NewProbe(err error) *Probe {
	if err == nil {
		return &Probe{}
	}
	return &Probe{Problem: err.Error()}
}

// Err returns the problem, or nil.
func (p *Probe) Err() error {
	if p.Problem == "" {
		return nil
	}
	return errors.New(p.Problem)
}
