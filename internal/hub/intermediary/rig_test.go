package intermediary_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/config"
	"huddle/internal/hub"
	"huddle/internal/hub/intermediary"
	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/hub/store"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/target"
)

// A rig is a real hub and store, with an intermediary whose model is scripted.
type rig struct {
	*testing.T
	model  *modeltest.Server
	config config.Config
	opts   intermediary.Options
	team   string

	db  *store.Store
	hub *hub.Hub
	m   *intermediary.Intermediary

	started bool
}

// newRig returns a rig whose intermediary starts only at the first [rig.catchUp],
// so that the calls before that are one batch however slow the machine is.
func newRig(t *testing.T, mode string, changes ...func(*rig)) *rig {
	t.Helper()
	t.Parallel()
	return rigOn(t, modeltest.New(t), mode, changes...)
}

// onFakeClock runs a test with a rig whose clock starts on the hour, and moves only while
// all its goroutines wait. So a budget's hour cannot end during the test.
func onFakeClock(t *testing.T, mode string, change func(*rig), test func(*rig)) {
	t.Helper()
	t.Parallel()
	server := modeltest.New(t)
	synctest.Test(t, func(t *testing.T) {
		test(rigOn(t, server, mode, change, func(r *rig) { r.opts.Transport = server.Transport }))
	})
}

func rigOn(t *testing.T, server *modeltest.Server, mode string, changes ...func(*rig)) *rig {
	t.Helper()
	r := &rig{T: t, model: server, team: "shop"}
	r.config.Model = config.Model{Mode: mode, Provider: "openai", Name: "m-1", URL: r.model.URL("openai")}
	for _, change := range changes {
		change(r)
	}
	var err error
	r.db, err = store.Open(t.Context(), filepath.Join(t.TempDir(), "huddle.db"))
	r.check(err)
	r.open()
	t.Cleanup(func() { r.close(); r.check(r.db.Close()) })
	return r
}

func (r *rig) open() {
	var err error
	r.m, err = intermediary.New(r.config, r.opts)
	r.check(err)
	r.hub, r.started = hub.New(r.db, r.m.Attach(hub.Options{})), false
}

func (r *rig) close() { r.m.Close(); r.hub.Close() }

// restart leaves the intermediary stopped until the next [rig.catchUp].
func (r *rig) restart() { r.close(); r.open() }

func (r *rig) start() {
	if !r.started {
		r.started = true
		r.m.Start(r.hub)
	}
}

func (r *rig) tryCatchUp() error {
	r.start()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	return r.m.CatchUp(ctx, r.team)
}

func (r *rig) catchUp(script ...modeltest.Step) {
	r.Helper()
	r.model.Play(script...)
	r.check(r.tryCatchUp())
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// call makes a call as an agent, and returns its alerts, a line each.
func (r *rig) call(agent team.Name, c team.Call) string {
	r.Helper()
	c.Who.Name = agent
	reply, err := r.hub.Call(r.Context(), r.team, c)
	r.check(err)
	r.check(r.hub.Settle(r.Context(), r.team, reply.Receipt, true))
	return strings.Join(reply.Alerts, "\n")
}

func (r *rig) poll(agent team.Name) string { r.Helper(); return r.call(agent, team.Call{}) }

func (r *rig) intend(agent team.Name, text string) string {
	r.Helper()
	return r.call(agent, team.Call{Intent: &team.Intent{Text: text}})
}

func (r *rig) note(agent team.Name, text string) {
	r.Helper()
	r.call(agent, team.Call{Note: &team.Note{Text: text}})
}

func (r *rig) edit(agent team.Name, file target.Target) string {
	r.Helper()
	return r.call(agent, team.Call{Touches: []team.Touch{{Action: "edit", Target: file}}})
}

func (r *rig) status() *team.ModelStatus {
	r.Helper()
	s, err := r.hub.Status(r.Context(), r.team)
	r.check(err)
	return s.Model
}

func (r *rig) log() string {
	r.Helper()
	var lines []string
	r.check(r.hub.Log(r.Context(), r.team, hub.LogQuery{All: true}, func(events []team.Event) error {
		for _, e := range events {
			lines = append(lines, e.Author()+" "+eventlog.Describe(e))
		}
		return nil
	}))
	return strings.Join(lines, "\n")
}

// last returns the latest request to the model.
func (r *rig) last() modeltest.Request {
	r.Helper()
	all := r.model.Requests()
	if len(all) == 0 {
		r.Fatal("the model was never asked")
	}
	return all[len(all)-1]
}

func (r *rig) results() string { r.Helper(); return strings.Join(r.last().Results, "\n") }

func (r *rig) has(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (r *rig) lacks(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

func (r *rig) silent(alerts string) {
	r.Helper()
	if alerts != "" {
		r.Errorf("want no alert, got:\n%s", alerts)
	}
}

func (r *rig) asked(times int) {
	r.Helper()
	if got := len(r.model.Requests()); got != times {
		r.Errorf("the model was asked %d times, want %d", got, times)
	}
}

// calls is one turn with several calls, given as names and arguments in turn.
func calls(pairs ...string) (s modeltest.Step) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		s.Calls = append(s.Calls, modeltest.Call{Name: pairs[0], Arguments: pairs[1]})
	}
	return s
}
