package reviewer

import (
	"testing"

	"huddle/internal/bridge/verify"
)

func TestVerdictFollowsTheCode(t *testing.T) {
	for guard, want := range map[string]verify.Verdict{
		"if amount > charge.total:":                     verify.Fail,
		"if amount != charge.total:":                    verify.Fail,
		"if amount - charge.refunded > charge.total:":   verify.Fail,
		"if charge.refunded + amount < charge.total:":   verify.Fail,
		"if charge.refunded + amount == charge.total:":  verify.Fail,
		"if charge.refunded + amount > charge.total:":   verify.Pass,
		"if amount > charge.total - charge.refunded:":   verify.Pass,
		"if charge.total <= amount + charge.refunded:":  verify.Pass,
		"# if charge.refunded + amount > charge.total:": verify.NeedsInfo,
		"if too_much(amount):":                          verify.NeedsInfo,
	} {
		code := "\ndef refund(charge, amount):\n    " + guard + "\n        raise ValueError()\n"
		if got := Judge(Criterion + code); got.Verdict != want {
			t.Errorf("%s: got %+v, want %s", guard, got, want)
		}
		if got := Judge("It is fast" + code); got.Verdict != verify.NeedsInfo {
			t.Errorf("%s, by another criterion: got %+v", guard, got)
		}
	}
}
