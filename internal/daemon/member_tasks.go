package daemon

import (
	"context"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub"
)

// memberTasks is a bridge that keeps this machine's paths out of what it tells members
// about their tasks. What a peer says and does passes word for word.
type memberTasks struct {
	bridge.Service
	filter func(teamName string) (hub.Filter, error)
}

// hide returns what a caller may read of one of the gateway's own texts.
func (m memberTasks) hide(by bridge.Caller, text string) string {
	_, teamName, isMember := by.Membership()
	if !isMember || text == "" {
		return text
	}
	f, err := m.filter(teamName)
	if err != nil {
		return "the hub cannot say why: ask its owner"
	}
	f.Hide(&text)
	return text
}

func (m memberTasks) task(by bridge.Caller, t bridge.Task) bridge.Task {
	if _, _, isMember := by.Membership(); isMember {
		t.Dir, t.Cause = "", m.hide(by, t.Cause)
	}
	return t
}

func (m memberTasks) Peers(ctx context.Context, by bridge.Caller) ([]bridge.PeerInfo, error) {
	peers, err := m.Service.Peers(ctx, by)
	for i, p := range peers {
		peers[i].Description, peers[i].Problem = m.hide(by, p.Description), m.hide(by, p.Problem)
	}
	return peers, err
}

func (m memberTasks) Submit(ctx context.Context, by bridge.Caller, r bridge.Request) (bridge.Task, error) {
	t, err := m.Service.Submit(ctx, by, r)
	if err != nil {
		if hidden := m.hide(by, err.Error()); hidden != err.Error() {
			err = fault.New(fault.KindOf(err), "%s", hidden)
		}
	}
	return m.task(by, t), err
}

func (m memberTasks) Task(ctx context.Context, by bridge.Caller, id string) (bridge.Task, int, error) {
	t, events, err := m.Service.Task(ctx, by, id)
	return m.task(by, t), events, err
}

func (m memberTasks) Tasks(ctx context.Context, by bridge.Caller, q bridge.Query) (bridge.Page, error) {
	page, err := m.Service.Tasks(ctx, by, q)
	for i, t := range page.Tasks {
		page.Tasks[i] = m.task(by, t)
	}
	return page, err
}

func (m memberTasks) Events(
	ctx context.Context, by bridge.Caller, id string, after int, follow bool, use func(bridge.Event) error,
) error {
	return m.Service.Events(ctx, by, id, after, follow, func(e bridge.Event) error {
		if e.Status != nil {
			e.Status = new(m.task(by, *e.Status))
		}
		return use(e)
	})
}

func (m memberTasks) Cancel(ctx context.Context, by bridge.Caller, id string) (bridge.Task, error) {
	t, err := m.Service.Cancel(ctx, by, id)
	return m.task(by, t), err
}
