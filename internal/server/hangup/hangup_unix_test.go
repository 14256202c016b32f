//go:build unix

package hangup_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"huddle/internal/server/hangup"
	"huddle/internal/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect returns both ends of a connection, and a request on it whose context
// never learns of a hang-up.
func connect(t *testing.T) (client *net.TCPConn, server net.Conn, r *http.Request) {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer l.Close()
	client, err = net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
	check(t, err)
	server, err = l.Accept()
	check(t, err)
	t.Cleanup(func() { client.Close(); server.Close() })
	return client, server, httptest.NewRequestWithContext(
		hangup.ConnContext(t.Context(), server),
		http.MethodPost,
		"/",
		nil,
	)
}

func TestHappened(t *testing.T) {
	t.Parallel()
	for name, linger := range map[string]int{"closed": -1, "reset": 0} {
		client, server, r := connect(t)
		_, err := io.WriteString(client, "next")
		check(t, err)
		next := make([]byte, 2)
		for _, want := range []string{"ne", "xt"} {
			_, err = io.ReadFull(server, next)
			if gone := hangup.Happened(r); gone || err != nil || string(next) != want {
				t.Fatalf(
					"with the client there: Happened = %t, and read %q, %v; want false, and %q",
					gone,
					next,
					err,
					want,
				)
			}
		}
		check(t, client.SetLinger(linger))
		check(t, client.Close())
		testbed.Eventually(t, "a connection that was "+name+" is noticed", func() bool { return hangup.Happened(r) })
	}
}

// Over HTTP/1 the bytes that follow a request are TLS's goodbye. Over HTTP/2 they may
// be another request.
func TestUnderTLS(t *testing.T) {
	t.Parallel()
	client, server, _ := connect(t)
	ctx := hangup.ConnContext(t.Context(), tls.Server(server, new(tls.Config)))
	one := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil)
	two := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil)
	if two.ProtoMajor = 2; hangup.Happened(one) {
		t.Error("a quiet client was taken to have gone")
	}
	_, err := io.WriteString(client, "x")
	check(t, err)
	testbed.Eventually(t, "the goodbye is noticed", func() bool { return hangup.Happened(one) })
	if hangup.Happened(two) {
		t.Error("a frame of HTTP/2 was taken for a goodbye")
	}
	_, err = server.Read(make([]byte, 1))
	check(t, err)
	check(t, client.Close())
	testbed.Eventually(t, "the end is noticed", func() bool { return hangup.Happened(two) })
}

func TestWithoutAConnectionTheContextDecides(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil)
	before := hangup.Happened(r)
	cancel()
	if after := hangup.Happened(r); before || !after {
		t.Errorf("Happened = %t before the context ended and %t after", before, after)
	}
}
