package a2a

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// A name may resolve to a private address, which only the dialler can see.
func TestPosterDialsNoPrivateAddressAndFollowsNoRedirect(t *testing.T) {
	var hits atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer web.Close()
	for allow, words := range map[bool]string{false: "is private", true: "307"} {
		err := newPoster(allow).post(t.Context(), a2a.PushConfig{URL: web.URL + "/secret"}, &a2a.Task{}, false)
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret") {
			t.Errorf("with private addresses allowed %t: got %v; want %q", allow, err, words)
		}
	}
	if hits.Load() != 1 {
		t.Errorf("the server was called %d times; want once", hits.Load())
	}
}

func TestIsPrivate(t *testing.T) {
	for want, addrs := range map[bool]string{
		true: "127.0.0.2 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 :: " +
			"::1 fd00::1 fe80::1%a ::ffff:100.64.0.1 64:ff9b::a00:1",
		false: "203.0.113.1 2001:db8::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if isPrivate(netip.MustParseAddr(addr)) != want {
				t.Errorf("isPrivate(%s) is not %t", addr, want)
			}
		}
	}
}
