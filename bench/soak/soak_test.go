package main

import (
	"testing"
	"time"
)

func TestShortSoak(t *testing.T) {
	p := plan{
		seed:      1,
		span:      6 * time.Second,
		agents:    40,
		think:     40 * time.Millisecond,
		killEvery: 600 * time.Millisecond,
	}
	if err := run(t.Context(), p, t.Output()); err != nil {
		t.Fatal(err)
	}
}
