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
	f := s.fixture(t, LoggedOut)
	c, err := f.peer.Open(f.context(), f.Options)
	if err == nil {
		_, err = c.Prompt(f.context(), Text("Hello."), &Recorder{})
		f.check(c.Close())
	}
	f.wantError("logged out", err, s.LoggedOut)
	f.wantGone(f.pids)
}

func (s Subject) missing(t *testing.T) {
	t.Helper()
	f := s.fixture(t, Permissive)
	target := filepath.Join(t.TempDir(), "absent")
	if s.Remote {
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		target = server.URL
	}
	_, err := s.New([]string{target}).Open(f.context(), f.Options)
	f.wantError("missing", err, target)

	if !s.Remote {
		_, err = f.viaShell("echo cannot load a library >&2; exit 7").Open(f.context(), f.Options)
		f.wantError("broken", err, "exit status 7: cannot load a library")
	}
}

func (s Subject) hangAtStart(t *testing.T) {
	t.Helper()
	f := s.fixture(t, Permissive)
	ctx, cancel := context.WithCancel(f.context())
	defer cancel()
	cause := "did not answer"
	if s.Remote {
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // a hang-up is noticed only after the body's end
			cancel()
			<-r.Context().Done()
		}))
		defer server.Close()
		f.peer = s.New([]string{server.URL})
	} else {
		cause = "Press a key"
		stuck := f.file("stuck")
		f.peer = f.viaShell("echo " + cause + " >&2; : >'" + stuck + "'; exec sleep 300")
		go func() {
			defer cancel()
			waitFor(ctx, stuck)
		}()
	}
	_, err := f.peer.Open(ctx, f.Options)
	f.wantError("a hang", err, "did not answer")
	f.wantError("a hang", err, cause)
	f.wantGone(f.pids)
}

// waitFor returns once a file exists, or ctx has ended.
func waitFor(ctx context.Context, path string) {
	for ctx.Err() == nil && !exists(path) {
		time.Sleep(5 * time.Millisecond)
	}
}

// Pause waits for the step's Until file, if it names one. A model calls it after the first piece.
func (s Step) Pause(ctx context.Context) {
	if s.Until != "" {
		waitFor(ctx, s.Until)
	}
}
