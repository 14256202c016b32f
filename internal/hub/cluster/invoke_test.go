package cluster

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/store"
	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
)

var errLostReplica = fault.New(fault.Unavailable, "lost the replica")

// routed returns a connection that routes each request to local, as a replica does its own.
func routed(find locator, local rpc.Conn) rpc.Conn {
	c := &Cluster{awaitDatabase: func(context.Context) error { return nil }}
	return rpc.ConnFunc(func(ctx context.Context, r rpc.Request) error { return c.invoke(ctx, r, find, local) })
}

func TestAFailedTryIsRepeatedOnlyIfThatIsSafe(t *testing.T) {
	tests := []struct {
		name       string
		repeatable bool
		failure    error
		wantTries  int
	}{
		{name: "repeatable", repeatable: true, failure: errLostReplica, wantTries: 2},
		{name: "repeatable, but refused", repeatable: true, failure: fault.New(fault.Refused, "no"), wantTries: 1},
		{name: "not repeatable, and perhaps done", failure: errLostReplica, wantTries: 1},
		{name: "not repeatable, but not begun", failure: store.ErrMoved, wantTries: 2},
	}
	for _, tt := range tests {
		op := &rpc.Op[rpc.None, rpc.None]{Spec: rpc.Spec{Repeatable: tt.repeatable}}
		tries := 0
		local := new(rpc.Mux)
		op.Handle(local, func(context.Context, string, rpc.None) (rpc.None, error) {
			tries++
			if tries == 1 {
				return rpc.None{}, tt.failure
			}
			return rpc.None{}, nil
		})
		_, err := op.Do(t.Context(), routed(thisReplica, local), rpc.None{})
		if tries != tt.wantTries || (err == nil) != (tries == 2) {
			t.Errorf("%s: %d tries, and %v", tt.name, tries, err)
		}
	}
}

func TestAStreamThatHasBegunGoesOnOnlyIfItCanResume(t *testing.T) {
	local := new(rpc.Mux)
	rpc.TaskEvents.Handle(
		local,
		func(_ context.Context, _ string, r rpc.TaskRequest, send func(bridge.Event) error) error {
			if err := send(bridge.Event{Seq: r.After + 1}); err != nil || r.After == 2 {
				return err
			}
			return errLostReplica
		},
	)
	rpc.Follow.Handle(
		local,
		func(_ context.Context, _ string, _ worksync.Subscription, send func(worksync.News) error) error {
			_ = send(worksync.News{})
			return errLostReplica
		},
	)
	conn := routed(thisReplica, local)

	var seqs []int
	err := rpc.TaskEvents.Do(t.Context(), conn, rpc.TaskRequest{}, func(e bridge.Event) error {
		seqs = append(seqs, e.Seq)
		return nil
	})
	if !slices.Equal(seqs, []int{1, 2, 3}) || err != nil {
		t.Errorf("a task's events are %v, %v", seqs, err)
	}
	sent := 0
	err = rpc.Follow.Do(t.Context(), conn, worksync.Subscription{}, func(worksync.News) error {
		sent++
		return nil
	})
	if sent != 1 || err == nil {
		t.Errorf("the shared work was begun %d times: %v", sent, err)
	}
}

func TestTheLeaderKnowsTheMemberAndCallsNoOtherReplica(t *testing.T) {
	var (
		caller member.Identity
		onward error
	)
	handlers := new(rpc.Mux)
	rpc.Status.Handle(handlers, func(ctx context.Context, teamName string, _ rpc.None) (hub.Status, error) {
		caller = member.From(ctx)
		third := func(context.Context, bool) (*remote, error) { return new(remote), nil }
		_, onward = rpc.Status.DoFor(ctx, routed(third, nil), teamName, rpc.None{})
		return hub.Status{}, nil
	})
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := serveCalled(api.NewServeMux(handlers), w, r); err != nil {
			t.Error(err)
		}
	}))
	defer srv.Close()
	leader := &remote{
		client: api.NewRemoteClient(srv.URL, callerTransport{srv.Client().Transport}, ""),
		alive:  t.Context(),
	}
	conn := routed(func(context.Context, bool) (*remote, error) { return leader, nil }, nil)

	ana := member.Identity{Access: member.Member, Name: "ana", Team: "shop"}
	if _, err := rpc.Status.DoFor(member.With(t.Context(), ana), conn, "shop", rpc.None{}); err != nil {
		t.Fatal(err)
	}
	if caller != ana || !nothingDone(onward) {
		t.Errorf("the leader was called by %+v, and its own call gave %v", caller, onward)
	}
}
