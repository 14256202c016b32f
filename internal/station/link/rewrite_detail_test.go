package link

import (
	"testing"

	"huddle/internal/team"
)

func TestRewriteReachesAnAlertsDetailAndCopiesIt(t *testing.T) {
	change := &team.Change{Checkout: "/home/ann/shop"}
	alert := team.Alert{Kind: team.StaleAlert, Detail: team.StaleDetail{Change: change}}
	rewriteStrings(&alert, func(field, _ string) string { return field })
	if got := team.DetailOf[team.StaleDetail](&alert).Change.Checkout; got != "Change.Checkout" {
		t.Errorf("the checkout in the detail is %q, want it rewritten", got)
	}
	if change.Checkout != "/home/ann/shop" {
		t.Errorf("the original, which a team's state may share, became %q", change.Checkout)
	}
}
