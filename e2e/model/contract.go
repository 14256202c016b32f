//go:build e2e || slow

package model

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/bridge/peer/peertest"
)

// Contract returns the server as the peers' contract suite drives it, until ctx ends.
func (s *Server) Contract(ctx context.Context) peertest.Model { return contract{s, ctx} }

type contract struct {
	server *Server
	ctx    context.Context
}

func (c contract) Play(steps ...peertest.Step) {
	for _, step := range steps {
		switch {
		case step.Fail:
			c.server.Play(Fail())
		case step.Read != "":
			c.server.Play(Read(step.Read))
		case step.Write != "":
			c.server.Play(Write(step.Write, "text\n"))
		case step.Shell != "" && step.Say != nil:
			c.server.Play(SayThen(strings.Join(step.Say, ""), Shell(step.Shell)))
		case step.Shell != "":
			c.server.Play(Shell(step.Shell))
		default:
			c.server.Play(Recite(step.Think, slices.Repeat(step.Say, max(step.Times, 1)), func() { step.Pause(c.ctx) }))
		}
	}
}

func (c contract) Heard() string {
	requests := c.server.Requests()
	if len(requests) == 0 {
		return ""
	}
	last := requests[len(requests)-1]
	return last.Path + "\n" + last.Text
}
