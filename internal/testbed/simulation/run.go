package simulation

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// verbs are the playbook's commands that the story uses. [playbook.Playbook] has them all.
type verbs interface {
	Brief(ctx context.Context, agent, product string) (rules.Brief, error)
	Decide(ctx context.Context, by, product string, approved bool, note string) (rules.Approval, error)
	AddHandoff(ctx context.Context, n rules.NewHandoff) (rules.Handoff, error)
	MoveHandoff(ctx context.Context, id string, step rules.Step, by, note string) (rules.Handoff, error)
	Escalate(ctx context.Context, n rules.NewEscalation) (rules.Escalation, error)
	Answer(ctx context.Context, id, by, answer string) (rules.Escalation, error)
	CloseEscalation(ctx context.Context, id, by string) (rules.Escalation, error)
	AddBug(ctx context.Context, by string, n rules.NewBug) (rules.Bug, error)
	ClearBug(ctx context.Context, id, by, note string) (rules.Bug, error)
}

// A workspace is where an agent or the person works.
type workspace struct {
	verbs
	files fs.FS
	write func(file, text string) error
}

// A mishap is what goes wrong in a run.
type mishap string

// The mishaps.
const (
	noMishap  mishap = "ends well"
	refused   mishap = "hits a rate limit"
	crash     mishap = "crashes before its verbs"
	lateCrash mishap = "crashes after its verbs"
	loop      mishap = "loops until its time limit"
	forget    mishap = "forgets its verbs"
	killed    mishap = "is lost to a kill of the scheduler"
)

// randomOf returns the source of what happens in an agent's runs. Each agent has its own, so that a story
// does not depend on the order in which runs that start together reach their agents.
func (w *world) randomOf(agent string) *rand.Rand {
	if w.randoms[agent] == nil {
		w.randoms[agent] = rand.New(rand.NewPCG(w.Seed, uint64(crc32.ChecksumIEEE([]byte(agent)))))
	}
	return w.randoms[agent]
}

// drawMishap returns what goes wrong in an agent's run that starts now.
func (w *world) drawMishap(agent string) mishap {
	if w.story.rateLimited(w.now()) {
		return refused
	}
	percent := w.randomOf(agent).IntN(100)
	for _, m := range []struct {
		mishap  mishap
		percent int
	}{{refused, 3}, {crash, 3}, {lateCrash, 2}, {loop, 3}, {forget, 5}, {killed, 2}} {
		if percent -= m.percent; percent < 0 {
			return m.mishap
		}
	}
	return noMishap
}

// errTimeLimit is the error of a run that is still going at its time limit.
var errTimeLimit = errors.New("it is still going")

// A run is an agent at work. It reads its brief as it starts, and does all its work as it ends.
type run struct {
	workspace
	agent  string
	brief  rules.Brief
	mishap mishap
	ends   time.Time
	// finish tells the host how the run ended.
	finish func(reply playbook.Reply, err error) error

	acted bool // it has changed a file, used a verb or deployed
}

// begin starts an agent in a workspace.
func (w *world) begin(ctx context.Context, agent string, ws workspace, finish func(playbook.Reply, error) error) error {
	brief, err := ws.Brief(ctx, agent, "")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(w.runs, func(r *run) bool { return r.agent == agent }) {
		w.violate("%s runs twice at once", agent)
	}
	r := &run{workspace: ws, agent: agent, brief: brief, mishap: w.drawMishap(agent), finish: finish}
	switch r.mishap {
	case refused:
		r.ends = w.now().Add(5 * time.Second)
	case loop:
		r.ends = w.now().Add(rules.DefaultTimeLimit + 2*time.Second)
	default:
		r.ends = w.now().Add(time.Duration(2+w.randomOf(agent).IntN(19)) * time.Minute)
	}
	w.runs = append(w.runs, r)
	slices.SortFunc(w.runs, func(r, s *run) int { return strings.Compare(r.agent, s.agent) })
	w.result.Runs++
	w.logf("%s starts on %s (%s in %s)", agent, brief.Product, brief.Reason, brief.Phase)
	return nil
}

// end has an agent do its work, as far as its mishap lets it, and tells the host.
func (w *world) end(ctx context.Context, r *run) error {
	w.logf("%s %s", r.agent, r.mishap)
	if r.mishap == killed && w.Mode != Cron {
		w.result.Kills++
		w.result.Failed += 1 + len(w.runs)
		w.runs = nil
		w.downUntil = w.now().Add(time.Duration(1+w.randomOf(r.agent).IntN(120)) * time.Minute)
		return w.host.kill(ctx)
	}
	if r.mishap != refused && r.mishap != killed {
		err := w.story.work(ctx, r)
		if w.Mode == Cron { // there, a product can move while an agent is at work on it
			err = unlessRefused(err)
		}
		if err != nil {
			return fmt.Errorf("%s on %s: %w", r.agent, r.brief.Product, err)
		}
	}
	reply, err := w.replyOf(r)
	// The files of a run that failed land with the agent's next run, which so does something.
	unlanded := r.agent + " " + r.brief.Product
	r.acted = r.acted || w.story.unlanded[unlanded]
	w.story.unlanded[unlanded] = r.acted && err != nil
	switch {
	case err != nil:
		w.result.Failed++
	case !r.acted:
		w.logf("%s did nothing", r.agent)
		w.result.Idle++
	}
	return r.finish(reply, err)
}

// replyOf returns what a run's peer answers.
func (w *world) replyOf(r *run) (playbook.Reply, error) {
	reply := playbook.Reply{Text: "Done.", Tokens: new(int64(20_000 + w.randomOf(r.agent).IntN(80_000)))}
	switch r.mishap {
	case refused:
		return playbook.Reply{Tokens: new(int64(0))}, errors.New("429: too many requests")
	case crash, lateCrash, killed:
		return playbook.Reply{}, errors.New("exit status 137")
	case loop:
		return playbook.Reply{}, errTimeLimit
	default:
		return reply, nil
	}
}

// usesVerbs reports whether the run gets as far as the playbook's commands, and remembers them.
func (r *run) usesVerbs() bool { return r.mishap == noMishap || r.mishap == lateCrash }

// use carries out a command, unless the run does not get that far.
func (r *run) use(verb func() error) error {
	if !r.usesVerbs() {
		return nil
	}
	r.acted = true
	return verb()
}
