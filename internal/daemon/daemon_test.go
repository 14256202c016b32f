package daemon_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/config"
	"huddle/internal/daemon"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// newOptions returns the default options for a new state folder, in an empty environment.
func newOptions(t *testing.T) daemon.Options {
	t.Helper()
	dir := t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); name != "" {
			t.Setenv(name, "")
		}
	}
	home := config.Home(filepath.Join(dir, "huddle"))
	t.Setenv("HOME", dir)
	t.Setenv("HUDDLE_HOME", string(home))
	cfg, err := config.Load(home)
	check(t, err)
	cfg.Addr = "127.0.0.1:0"
	return daemon.Options{Home: home, Config: cfg, Logger: slog.New(slog.DiscardHandler)}
}

// start runs a daemon until it is ready. wait returns how it has ended.
func start(t *testing.T, opts daemon.Options) (client *api.Client, wait func() error) {
	t.Helper()
	ready := make(chan struct{})
	ended := make(chan struct{})
	var err error
	opts.Ready = func(api.Info) { close(ready) }
	go func() {
		defer close(ended)
		err = daemon.Run(t.Context(), opts)
	}()
	wait = func() error {
		<-ended
		return err
	}
	t.Cleanup(func() { _ = wait() })
	select {
	case <-ready:
	case <-ended:
		t.Fatalf("the daemon did not start: %v", err)
	}
	client = instance.PlainClient(opts.Home)
	t.Cleanup(client.Close)
	return client, wait
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStoppingEndsStreamsThenStoresAndReleasesTheFolder(t *testing.T) {
	opts := newOptions(t)
	client, wait := start(t, opts)
	call := team.Call{Who: team.Who{Name: "bot"}, Note: &team.Note{Text: "prices are in cents"}}
	_, err := rpc.Call.DoFor(t.Context(), client, "shop", rpc.CallRequest{Call: call})
	check(t, err)

	err = rpc.Log.DoFor(t.Context(), client, "shop", hub.LogQuery{Follow: true}, func([]team.Event) error {
		_, err := api.Stop.Do(t.Context(), client, rpc.None{})
		return err
	})
	if _, lost := errors.AsType[*api.LostError](err); lost || fault.KindOf(err) != fault.Unavailable {
		t.Errorf("a reader was not told of the stop before its connection closed: %v", err)
	}
	check(t, wait())

	client, _ = start(t, opts)
	if status, err := rpc.Status.DoFor(t.Context(), client, "shop", rpc.None{}); err != nil || status.Notes != 1 {
		t.Errorf("the next run has %d notes: %v", status.Notes, err)
	}
}

func TestASuccessorIsNamedOnceAllHasStopped(t *testing.T) {
	opts := newOptions(t)
	client, wait := start(t, opts)
	_, err := api.Succeed.Do(t.Context(), client, "/new/huddle")
	check(t, err)
	if next, ok := errors.AsType[*daemon.SuccessorError](wait()); !ok || next.Program != "/new/huddle" {
		t.Errorf("the daemon ended with %v", wait())
	}
	if _, err := api.GetInfo.Do(t.Context(), client, rpc.None{}); err == nil {
		t.Error("it still answers")
	}
}

func TestUnsafeSettingsAreRefusedBeforeAnythingIsMade(t *testing.T) {
	opts := newOptions(t)
	opts.NoAuth = true
	opts.Config.BehindProxy = true
	if err := daemon.Run(t.Context(), opts); fault.KindOf(err) != fault.Invalid {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(string(opts.Home)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the state folder was made: %v", err)
	}
}
