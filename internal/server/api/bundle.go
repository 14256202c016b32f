package api

import (
	"context"

	"huddle/internal/fault"
	"huddle/internal/server"
	"huddle/internal/team"
)

// Protocol numbers the meaning of what a station and a hub send each other. It
// rises with any change that the other side would misread; a field that the hub
// does not know needs none, since the hub refuses that by itself.
const Protocol = 2

// MaxBundled is the most calls, and the most settlements, in one [Bundle].
const MaxBundled = 100

const pathBundle = "/v1/bundle"

// A Bundle is all that a station has for its hub, in one round trip. The parts take
// effect in the order in which they are declared, and each may safely be repeated.
type Bundle struct {
	Protocol int          `json:"protocol"`
	Settled  []Settlement `json:"settled,omitempty"`
	Survey   *team.Survey `json:"survey,omitempty"`
	Calls    []team.Call  `json:"calls,omitempty"`

	SurveyPatch *SurveyPatch `json:"survey_patch,omitempty"` // in place of Survey; [Client.Send] sets it
}

// A BundleReply answers a [Bundle]. The calls stop at the first that fails, so that
// none overtakes it.
type BundleReply struct {
	Protocol      int             `json:"protocol"`
	Version       string          `json:"version"` // the hub's
	Awaited       []team.Awaited  `json:"awaited,omitempty"`
	SurveyFailure *server.Failure `json:"survey_failure,omitempty"`
	Replies       []team.Reply    `json:"replies,omitempty"`
	Failure       *server.Failure `json:"failure,omitempty"` // of the call after the last reply

	// SurveyKept names the survey, if the hub has kept it as a base for patches. SurveyLost
	// says that it lacks the base of the bundle's patch, and has done nothing.
	SurveyKept string `json:"survey_kept,omitempty"`
	SurveyLost bool   `json:"survey_lost,omitempty"`
}

// Send sends a bundle, once more if the connection is lost. An error of kind
// [fault.Invalid] means that the two sides do not understand each other.
func (c *Client) Send(ctx context.Context, teamName string, b Bundle) (BundleReply, error) {
	b.Protocol = Protocol
	reply, err := c.of(teamName).sendPatched(ctx, b)
	switch {
	case err != nil:
		return BundleReply{}, err
	case reply.Protocol == 0 || len(reply.Replies) > len(b.Calls):
		return BundleReply{}, fault.New(fault.Unavailable, "what answers there is not a Huddle hub")
	case reply.Protocol != Protocol:
		return BundleReply{}, fault.New(fault.Invalid, "the hub is version %.40q, with protocol %d, and this machine has protocol %d", reply.Version, reply.Protocol, Protocol)
	}
	return reply, nil
}

// sendPatched sends a bundle, with its survey as a patch if the hub can take one.
func (c *Client) sendPatched(ctx context.Context, b Bundle) (BundleReply, error) {
	if b.Survey == nil {
		return insist[BundleReply](ctx, c, pathBundle, b)
	}
	text := surveyText(b.Survey)
	if patch := c.survey.patch(text); patch != nil {
		short := b
		short.Survey, short.SurveyPatch = nil, patch
		if reply, err := insist[BundleReply](ctx, c, pathBundle, short); err != nil || !reply.SurveyLost {
			return reply, err
		}
	}
	reply, err := insist[BundleReply](ctx, c, pathBundle, b)
	c.survey.renew(text, reply.SurveyKept)
	return reply, err
}

func (s Service) bundle(ctx context.Context, b Bundle) (BundleReply, error) {
	out := BundleReply{Protocol: Protocol, Version: s.Info.Version}
	if b.Protocol != Protocol {
		return out, nil // which says why nothing was done
	}
	if max(len(b.Calls), len(b.Settled)) > MaxBundled {
		return out, fault.New(fault.Limit, "a bundle holds at most %d calls and as many settlements", MaxBundled)
	}
	if b.Survey != nil {
		out.SurveyKept = s.surveys.keep(ctx, b.Survey)
	} else if b.SurveyPatch != nil {
		var err error
		b.Survey, err = s.surveys.apply(ctx, b.SurveyPatch)
		if out.SurveyLost = b.Survey == nil; out.SurveyLost {
			return out, err
		}
	}
	for _, settled := range b.Settled {
		if _, err := s.settle(ctx, settled); fault.KindOf(err) == fault.Unavailable {
			return out, err
		}
	}
	if b.Survey != nil {
		var err error
		if out.Awaited, err = s.survey(ctx, *b.Survey); fault.KindOf(err) == fault.Unavailable {
			return out, err
		} else if err != nil {
			out.SurveyFailure = server.FailureOf(err)
		}
	}
	for _, c := range b.Calls {
		reply, err := s.call(ctx, callRequest{Call: c})
		if err != nil {
			out.Failure = server.FailureOf(err)
			break
		}
		out.Replies = append(out.Replies, reply)
	}
	return out, nil
}
