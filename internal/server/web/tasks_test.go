package web

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
)

func (s *site) submit(by bridge.Caller, prompt string) string {
	s.t.Helper()
	task, err := s.gateway.Submit(s.t.Context(), by,
		bridge.Request{Peer: bridgetest.Actor, Permits: true, Prompt: []bridge.Part{{Text: prompt}}})
	s.check(err)
	return task.ID
}

// listed waits until the owner's list has a task of which a test holds.
func (s *site) listed(id string, test func(bridge.Task) bool) (found bridge.Task) {
	s.t.Helper()
	testbed.Eventually(s.t, "the task is listed", func() bool {
		for _, found = range ask[taskList](s, ownerToken, "tasks", none{}).Tasks {
			if found.ID == id && test(found) {
				return true
			}
		}
		return false
	})
	return found
}

func TestAPermissionIsAnsweredOnlyAsItWasSeen(t *testing.T) {
	s := newSite(t)
	id := s.submit(bridge.Caller{}, "think tool permit permit hang") // of no team, as a remote caller's may be
	first := s.listed(id, func(t bridge.Task) bool { return t.Permission != nil })
	ask[confirmation](s, ownerToken, "permit", permitRequest{id, first.Updated, true})
	second := s.listed(id, func(t bridge.Task) bool { return t.Permission != nil && !t.Updated.Equal(first.Updated) })
	if got := s.status(ownerToken, "permit", permitRequest{id, first.Updated, true}); got != http.StatusConflict {
		t.Errorf("a second click gets the status %d", got)
	}
	ask[confirmation](s, ownerToken, "permit", permitRequest{id, second.Updated, false})

	var read readReply
	testbed.Eventually(t, "the whole turn has been read", func() bool {
		next := ask[readReply](s, ownerToken, "task", readRequest{id, read.Last})
		read = readReply{append(read.Pieces, next.Pieces...), next.Last}
		return read.Pieces[len(read.Pieces)-1].Text == "false"
	})
	want := []piece{
		{Kind: "prompt", Text: "think tool permit permit hang"},
		{Kind: "thought", Text: bridgetest.Thought},
		{"tool", "Edit a.go", "t1", bridge.ToolRunning},
		{"tool", "", "t1", bridge.ToolDone},
		{"tool", "Edit a.go", "t1", toolWaiting},
		{Kind: "reply", Text: "true"},
		{"tool", "Edit a.go", "t1", toolWaiting},
		{"tool", "Edit a.go", "t1", bridge.ToolDenied},
		{Kind: "reply", Text: "false"},
	}
	if diff := cmp.Diff(want, read.Pieces); diff != "" {
		t.Error(diff)
	}
	ask[confirmation](s, ownerToken, "cancel", idRequest{id})
}

func TestAPageIsToldWhenToAskForTasks(t *testing.T) {
	s := newSite(t)
	var v viewer
	v.await(s, `"task_changes":0`, true)
	ask[taskList](s, ownerToken, "tasks", none{}) // an answer that must not be given again
	s.submit(bridge.Caller{Team: team.Default}, "hello")
	v.await(s, `"task_changes":0`, false)
	if got := ask[taskList](s, ownerToken, "tasks", none{}); len(got.Tasks) != 1 {
		t.Errorf("a page that has been told is shown %+v", got)
	}
}

func TestAMemberSeesOnlyItsOwnTasks(t *testing.T) {
	s := newSite(t)
	ann := s.ann(team.Default)
	id := s.submit(bridge.Caller{Team: team.Default}, "hello")
	task := s.listed(id, func(t bridge.Task) bool { return t.State.Final() })
	if got := ask[taskList](s, ann, "tasks", none{}); len(got.Tasks) > 0 || got.Total > 0 {
		t.Errorf("a member is shown %+v", got)
	}
	for _, route := range []string{"task", "permit", "cancel"} {
		if got := s.status(ann, route, permitRequest{ID: id, Asked: task.Updated}); got != http.StatusNotFound {
			t.Errorf("%s of the owner's task gives a member the status %d", route, got)
		}
	}
	for token, want := range map[string]int64{ownerToken: 7, ann: 0} {
		if got := new(ask[trend](s, token, "trend",
			none{})).at(task.Updated.Truncate(time.Hour)).TaskTokens; got != want {
			t.Errorf("the trend has %d tokens of tasks, and not %d", got, want)
		}
	}
}
