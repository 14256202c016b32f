package peertest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"
)

func (s Subject) loggedOut(t *testing.T) {
	t.Helper()
	tr := s.trial(t, LoggedOut)
	c, err := tr.peer.Open(tr.context(), tr.Options)
	if err == nil {
		_, err = c.Prompt(tr.context(), Text("Hello."), &Recorder{})
		tr.check(c.Close())
	}
	tr.fails("logged out", err, s.LoggedOut)
	tr.gone(tr.pids)
}

func (s Subject) missing(t *testing.T) {
	t.Helper()
	tr := s.trial(t, Permissive)
	target := filepath.Join(t.TempDir(), "absent")
	if s.Remote {
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		target = server.URL
	}
	_, err := s.New([]string{target}).Open(tr.context(), tr.Options)
	tr.fails("missing", err, target)

	if !s.Remote {
		_, err = tr.behind("echo cannot load a library >&2; exit 7").Open(tr.context(), tr.Options)
		tr.fails("broken", err, "exit status 7: cannot load a library")
	}
}

func (s Subject) hangAtStart(t *testing.T) {
	t.Helper()
	tr := s.trial(t, Permissive)
	ctx, cancel := context.WithCancel(tr.context())
	defer cancel()
	cause := "did not answer"
	if s.Remote {
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // a hang-up is noticed only after the body's end
			cancel()
			<-r.Context().Done()
		}))
		defer server.Close()
		tr.peer = s.New([]string{server.URL})
	} else {
		cause = "Press a key"
		stuck := tr.file("stuck")
		tr.peer = tr.behind("echo " + cause + " >&2; : >'" + stuck + "'; exec sleep 300")
		go func() {
			defer cancel()
			waitFor(ctx, stuck)
		}()
	}
	_, err := tr.peer.Open(ctx, tr.Options)
	tr.fails("a hang", err, "did not answer")
	tr.fails("a hang", err, cause)
	tr.gone(tr.pids)
}

// waitFor returns once a file exists, or ctx has ended.
func waitFor(ctx context.Context, path string) {
	for ctx.Err() == nil && !exists(path) {
		time.Sleep(5 * time.Millisecond)
	}
}

// Pause makes the wait that comes after a step's first piece.
func (s Step) Pause(ctx context.Context) {
	if s.Until != "" {
		waitFor(ctx, s.Until)
	}
}
