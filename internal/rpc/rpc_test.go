package rpc_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

var ana = member.Identity{Access: member.Member, Name: "ana", Team: team.Default}

// secretFilter replaces the word "secret" in a string, and nothing in other types.
type secretFilter struct{}

func (secretFilter) Learn(context.Context, []team.PrivateName) {}
func (secretFilter) News(n worksync.News) worksync.News        { return n }
func (secretFilter) Survey(s team.Survey) team.Survey          { return s }

func (secretFilter) Hide(pointer any) {
	if text, ok := pointer.(*string); ok {
		*text = strings.ReplaceAll(*text, "secret", "hidden")
	}
}

func filterOf(string) (hub.Filter, error) { return secretFilter{}, nil }

func TestANewOperationIsRedactedForMembersWithoutAskingToBe(t *testing.T) {
	op := &rpc.Op[rpc.None, string]{Spec: rpc.Spec{Path: "/op", Scope: rpc.OfTeam}}
	stream := &rpc.Stream[rpc.None, string]{Spec: rpc.Spec{Path: "/stream", Scope: rpc.OfTeam}}
	handlers := new(rpc.Mux)
	op.Handle(handlers, func(context.Context, string, rpc.None) (string, error) { return "secret", nil })
	stream.Handle(handlers, func(_ context.Context, _ string, _ rpc.None, send func(string) error) error {
		return send("secret")
	})
	conn := rpc.RedactTeams(hubtest.New(t, hub.Options{Filter: filterOf}).Hub, handlers)

	for want, id := range map[string]member.Identity{"hidden": ana, "secret": {Access: member.Owner}} {
		ctx := member.With(t.Context(), id)
		if got, err := op.DoFor(ctx, conn, team.Default, rpc.None{}); got != want || err != nil {
			t.Errorf("the response is %q, %v; want %q", got, err, want)
		}
		var items []string
		err := stream.DoFor(ctx, conn, team.Default, rpc.None{}, func(item string) error {
			items = append(items, item)
			return nil
		})
		if !slices.Equal(items, []string{want}) || err != nil {
			t.Errorf("the items are %q, %v; want %q", items, err, want)
		}
	}
}

func TestAResponseThatCannotBeRedactedIsWithheld(t *testing.T) {
	op := &rpc.Op[rpc.None, string]{Spec: rpc.Spec{Path: "/op", Scope: rpc.OfTeam}}
	handlers := new(rpc.Mux)
	op.Handle(handlers, func(context.Context, string, rpc.None) (string, error) { return "secret", nil })
	broken := func(string) (hub.Filter, error) { return nil, errors.New("no filter") }
	conn := rpc.RedactTeams(hubtest.New(t, hub.Options{Filter: broken}).Hub, handlers)
	if got, err := op.DoFor(member.With(t.Context(), ana), conn, team.Default, rpc.None{}); got != "" || err == nil {
		t.Errorf("got %q, %v; want nothing but an error", got, err)
	}
}

func TestAMembersTaskLosesTheOwnersPaths(t *testing.T) {
	handlers := new(rpc.Mux)
	rpc.CancelTask.Handle(handlers, func(context.Context, string, rpc.TaskRequest) (bridge.Task, error) {
		return bridge.Task{Dir: "/secret", Cause: "secret failed"}, nil
	})
	rpc.Submit.Handle(handlers, func(context.Context, string, rpc.SubmitRequest) (bridge.Task, error) {
		return bridge.Task{}, fault.New(fault.NotFound, "no secret")
	})
	tasks := rpc.Bridge{Conn: rpc.RedactTasks(handlers, filterOf)}
	asAna := bridge.Caller{Member: rpc.TaskOwner(ana)}

	if got, _ := tasks.Cancel(t.Context(), asAna, "t"); got.Dir != "" || got.Cause != "hidden failed" {
		t.Errorf("a member is shown %+v", got)
	}
	if got, _ := tasks.Cancel(t.Context(), bridge.Caller{}, "t"); got.Dir != "/secret" {
		t.Errorf("the owner is shown %+v", got)
	}
	_, err := tasks.Submit(t.Context(), asAna, bridge.Request{})
	if fault.KindOf(err) != fault.NotFound || err.Error() != "no hidden" {
		t.Errorf("a member is told %v", err)
	}
}

// memberFields returns each field named Member that a request holds outside any pointer or slice.
// Those say who makes it.
func memberFields(v reflect.Value) (fields []reflect.Value) {
	if v.Kind() != reflect.Struct {
		return nil
	}
	for f, value := range v.Fields() {
		if f.Name == "Member" && value.Kind() == reflect.String {
			fields = append(fields, value)
		} else if f.IsExported() {
			fields = append(fields, memberFields(value)...)
		}
	}
	return fields
}

func TestNoOperationLetsAMemberPoseAsAnother(t *testing.T) {
	for _, op := range slices.Concat(rpc.HubHandlers(nil).Operations(), rpc.BridgeHandlers(nil).Operations()) {
		r := op.NewRequest(team.Default)
		fields := memberFields(reflect.ValueOf(r.Input()).Elem())
		for _, f := range fields {
			f.SetString("ben")
		}
		if err := r.Stamp(ana); err != nil {
			t.Errorf("%s: %v", r.Spec().Path, err)
		}
		for _, f := range fields {
			if got := f.String(); got != ana.Name && got != rpc.TaskOwner(ana) {
				t.Errorf("%s takes ana for %q", r.Spec().Path, got)
			}
		}
	}
}

func TestAnOperationWithNoStampIsForTheOwnerAlone(t *testing.T) {
	r := (&rpc.Op[team.Who, rpc.None]{Spec: rpc.Spec{Path: "/op", Access: member.Member}}).NewRequest("")
	if err := r.Stamp(ana); fault.KindOf(err) != fault.Refused {
		t.Errorf("a member gets %v", err)
	}
	if err := r.Stamp(member.Identity{Access: member.Owner}); err != nil {
		t.Errorf("the owner gets %v", err)
	}
}

func TestACallInProcessAllocatesOnlyItsRequest(t *testing.T) {
	handlers := new(rpc.Mux)
	rpc.Call.Handle(handlers, func(context.Context, string, rpc.CallRequest) (team.Reply, error) {
		return team.Reply{}, nil
	})
	conn := rpc.RedactTeams(nil, handlers)
	ctx := t.Context()
	allocations := testing.AllocsPerRun(100, func() { _, _ = rpc.Call.DoFor(ctx, conn, "shop", rpc.CallRequest{}) })
	if allocations > 1 {
		t.Errorf("a call makes %v allocations", allocations)
	}
}
