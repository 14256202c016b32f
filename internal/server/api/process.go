package api

import (
	"context"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
)

// These operations, and [Info], are how a later version replaces this one, so their paths
// and their JSON must not change.
var (
	// GetInfo describes the hub's process.
	GetInfo = &rpc.Op[rpc.None, Info]{Spec: rpc.Spec{Path: "/v1/info", Access: member.Owner, Scope: rpc.OfProcess}}

	// Stop asks the hub to shut down, and does not wait for it to.
	Stop = &rpc.Op[rpc.None, rpc.None]{Spec: ownerOnly("/v1/stop")}

	// Succeed asks the hub to shut down and then become the program at a path. It does not wait.
	Succeed = &rpc.Op[string, rpc.None]{Spec: ownerOnly("/v1/succeed")}
)

// Info describes the process that runs a hub.
type Info struct {
	Version    string `json:"version"`
	PID        int    `json:"pid"`
	Addr       string `json:"addr,omitempty"` // "" if it serves only the local socket
	Background bool   `json:"background"`     // a client started it
	Busy       bool   `json:"busy,omitempty"` // it is running a task, which stopping would fail

	URL     string `json:"url,omitempty"`     // by which callers know its address, if the hub does
	Exposed bool   `json:"exposed,omitempty"` // other machines reach it

	Drain time.Duration `json:"drain_ns,omitempty"` // how long it serves on once it is told to stop
}

// GetSelf says who the hub takes the caller to be.
var GetSelf = &rpc.Op[rpc.None, Self]{
	Spec:  rpc.Spec{Path: "/v1/self", Access: member.Member, Scope: rpc.OfProcess},
	Stamp: rpc.NoCaller[rpc.None],
}

// Self is who a hub takes a caller to be.
type Self struct {
	member.Identity
	Version string `json:"version"` // the hub's
}

// RunProbes has the hub try its database, its model and its trace server.
var RunProbes = &rpc.Op[rpc.None, Probes]{Spec: ownerOnly("/v1/probe")}

func (s Service) handleProcess(m *rpc.Mux) {
	GetInfo.Handle(m, func(context.Context, string, rpc.None) (Info, error) {
		info := s.Info
		info.Busy = s.Bridge.Busy()
		return info, nil
	})
	Stop.Handle(m, func(context.Context, string, rpc.None) (rpc.None, error) {
		s.Stop()
		return rpc.None{}, nil
	})
	Succeed.Handle(m, func(ctx context.Context, _, program string) (rpc.None, error) {
		if !overLocalSocket(ctx) {
			return rpc.None{}, fault.New(fault.Refused, "only a program on the hub's machine can take over from it")
		}
		s.Succeed(program)
		return rpc.None{}, nil
	})
	GetSelf.Handle(m, func(ctx context.Context, _ string, _ rpc.None) (Self, error) {
		return Self{Identity: member.From(ctx), Version: s.Info.Version}, nil
	})
	RunProbes.Handle(m, func(ctx context.Context, _ string, _ rpc.None) (Probes, error) { return s.Probe(ctx), nil })
}
