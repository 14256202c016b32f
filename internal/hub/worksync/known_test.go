package worksync_test

import (
	"testing"
	"time"

	"huddle/internal/hub/worksync"
)

func TestKnownCheckoutOutlastsARestartedHub(t *testing.T) {
	ann := worksync.Source{Member: "ann", Repository: "shop"}
	bob := worksync.Source{Member: "bob", Repository: "shop"}
	seen := time.Now()
	before := []worksync.KnownCheckout{{Key: worksync.Key{Source: ann, Checkout: "root"}, Name: "main", Seen: seen}}
	tests := map[string]struct {
		offline time.Duration
		left    bool
		revoked bool
		want    int
	}{
		"offline":           {offline: worksync.OfflineRetention, want: 1},
		"offline for a day": {offline: worksync.OfflineRetention + time.Second},
		"left":              {left: true},
		"revoked":           {revoked: true},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			var (
				store  worksync.Store
				mirror worksync.Mirror
			)
			feed, err := store.Subscribe("team", mirror.Subscribe(bob))
			if err != nil {
				t.Fatal(err)
			}
			defer feed.Close()
			if tt.left {
				if _, err := store.Publish("team", worksync.Update{Source: ann}); err != nil {
					t.Fatal(err)
				}
			}
			if tt.revoked {
				store.Expel("team", ann.Member)
			}
			round, _ := feed.Round()
			for _, news := range round {
				if err := mirror.Apply(news); err != nil {
					t.Fatal(err)
				}
			}
			if got := mirror.Known(before, seen.Add(tt.offline)); len(got) != tt.want {
				t.Errorf("the known checkouts are %+v, want %d", got, tt.want)
			}
		})
	}
}
