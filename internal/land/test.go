package land

import (
	"context"
	"time"

	"huddle/internal/land/scratch"
)

// A testRecord is what one landing knows about a tree.
type testRecord struct {
	scratch.Result
	runs int
}

// passes reports whether a commit passes, and runs the tests unless this landing already has. With no
// scratch tree, everything passes. what describes the commit for a person.
func (l *lander) passes(ctx context.Context, c commit, what string) (bool, error) {
	return l.passesWithin(ctx, c, what, 1)
}

// passesOnRetry is like [lander.passes], but gives a commit that has failed once a second run.
func (l *lander) passesOnRetry(ctx context.Context, c commit, what string) (bool, error) {
	return l.passesWithin(ctx, c, what, 2)
}

func (l *lander) passesWithin(ctx context.Context, c commit, what string, runs int) (bool, error) {
	if l.Scratch == nil {
		return true, nil
	}
	record := l.tests[c.tree]
	for !record.Passed && record.runs < runs {
		if record.runs == 0 {
			l.logf("testing %s", what)
		} else {
			l.logf("testing %s again", what)
		}
		result, err := l.Scratch.Test(ctx, c.id, l.Test)
		if err != nil {
			return false, err
		}
		if !result.Cached {
			l.testRuns++
		}
		l.logf("  %s", summary(result))
		record = testRecord{Result: result, runs: record.runs + 1}
		l.tests[c.tree] = record
	}
	return record.Passed, nil
}

func summary(r scratch.Result) string {
	took := r.Duration.Round(100 * time.Millisecond).String()
	switch {
	case r.Cached:
		return "passed before"
	case r.Passed:
		return "passed in " + took
	case r.TimedOut:
		return "timed out after " + took
	}
	return "failed in " + took
}
