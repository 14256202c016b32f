package api

import (
	"context"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// Protocol numbers the meaning of what a station and a hub send each other. It
// rises with any change that the other side would misread; a field that the hub
// does not know needs none, since the hub refuses that by itself.
const Protocol = 2

// MaxBundled is the most calls, and the most settlements, in one [Bundle].
const MaxBundled = 100

// SendBundle gives a hub all that a station has for it. From a [Client], an error of kind
// [fault.Invalid] means that the two sides do not understand each other.
var SendBundle = &rpc.Op[Bundle, BundleReply]{
	Spec: rpc.Spec{
		Path: "/v1/bundle", Access: member.Member, Scope: rpc.OfTeam,
		Repeatable: true, Redaction: rpc.HandlerRedacts,
	},
	// Each part is stamped, and its response redacted, as it is carried out.
	Stamp: rpc.NoCaller[Bundle],
}

// A Bundle is several operations in one round trip. The parts take effect in the order
// in which they are declared, and each may safely be repeated.
type Bundle struct {
	Protocol int              `json:"protocol"`
	Settled  []rpc.Settlement `json:"settled,omitempty"`
	Survey   *team.Survey     `json:"survey,omitempty"`
	Calls    []team.Call      `json:"calls,omitempty"`

	SurveyPatch *SurveyPatch `json:"survey_patch,omitempty"` // in place of Survey; the [Client] sets it
}

// A BundleReply answers a [Bundle]. The calls stop at the first that fails, so that
// none overtakes it.
type BundleReply struct {
	Protocol      int            `json:"protocol"`
	Version       string         `json:"version"` // the hub's
	Awaited       []team.Awaited `json:"awaited,omitempty"`
	SurveyFailure *rpc.Failure   `json:"survey_failure,omitempty"`
	Replies       []team.Reply   `json:"replies,omitempty"`
	Failure       *rpc.Failure   `json:"failure,omitempty"` // of the call after the last reply

	// SurveyKept names the survey, if the hub has kept it as a base for patches. SurveyLost
	// says that it lacks the base of the bundle's patch, and has done nothing.
	SurveyKept string `json:"survey_kept,omitempty"`
	SurveyLost bool   `json:"survey_lost,omitempty"`
}

// sendBundle sends a bundle, and checks that the reply is from a hub of the same protocol.
func (c *Client) sendBundle(ctx context.Context, teamName string, b Bundle) (BundleReply, error) {
	b.Protocol = Protocol
	reply, err := c.sendPatched(ctx, teamName, b)
	switch {
	case err != nil:
		return BundleReply{}, err
	case reply.Protocol == 0 || len(reply.Replies) > len(b.Calls):
		return BundleReply{}, fault.New(fault.Unavailable, "what answers there is not a Huddle hub")
	case reply.Protocol != Protocol:
		return BundleReply{}, fault.New(fault.Invalid,
			"the hub is version %.40q, with protocol %d, and this machine has protocol %d",
			reply.Version, reply.Protocol, Protocol)
	}
	return reply, nil
}

// sendPatched sends a bundle, with its survey as a patch if the hub can take one.
func (c *Client) sendPatched(ctx context.Context, teamName string, b Bundle) (BundleReply, error) {
	send := func(b Bundle) (BundleReply, error) { return SendBundle.DoFor(ctx, c.conn.Next, teamName, b) }
	if b.Survey == nil {
		return send(b)
	}
	text := surveyText(b.Survey)
	if patch := c.survey.patch(text); patch != nil {
		short := b
		short.Survey = nil
		short.SurveyPatch = patch
		if reply, err := send(short); err != nil || !reply.SurveyLost {
			return reply, err
		}
	}
	reply, err := send(b)
	c.survey.renew(text, reply.SurveyKept)
	return reply, err
}

func (s Service) handleBundles(m *rpc.Mux) {
	// A part is stamped just as if it had come in a request of its own.
	parts := rpc.ConnFunc(func(ctx context.Context, r rpc.Request) error {
		if err := r.Stamp(member.From(ctx)); err != nil {
			return err
		}
		return m.Invoke(ctx, r)
	})
	SendBundle.Handle(m, bundleHandler{parts: parts, version: s.Info.Version, surveys: newKeptSurveys()}.handle)
}

type bundleHandler struct {
	parts   rpc.Conn
	version string
	surveys keptSurveys
}

func (h bundleHandler) handle(ctx context.Context, teamName string, b Bundle) (BundleReply, error) {
	out := BundleReply{Protocol: Protocol, Version: h.version}
	if b.Protocol != Protocol {
		return out, nil // the reply's protocol says why nothing was done
	}
	if max(len(b.Calls), len(b.Settled)) > MaxBundled {
		return out, fault.New(fault.Limit, "a bundle holds at most %d calls and as many settlements", MaxBundled)
	}
	if b.Survey != nil {
		out.SurveyKept = h.surveys.keep(ctx, b.Survey)
	} else if b.SurveyPatch != nil {
		var err error
		b.Survey, err = h.surveys.apply(ctx, b.SurveyPatch)
		if b.Survey == nil {
			out.SurveyLost = true
			return out, err
		}
	}
	for _, settled := range b.Settled {
		if _, err := rpc.Settle.DoFor(ctx, h.parts, teamName, settled); fault.KindOf(err) == fault.Unavailable {
			return out, err
		}
	}
	if b.Survey != nil {
		awaited, err := rpc.Survey.DoFor(ctx, h.parts, teamName, *b.Survey)
		if fault.KindOf(err) == fault.Unavailable {
			return out, err
		}
		out.Awaited = awaited
		if err != nil {
			out.SurveyFailure = rpc.FailureOf(err)
		}
	}
	for _, c := range b.Calls {
		reply, err := rpc.Call.DoFor(ctx, h.parts, teamName, rpc.CallRequest{Call: c})
		if err != nil {
			out.Failure = rpc.FailureOf(err)
			break
		}
		out.Replies = append(out.Replies, reply)
	}
	return out, nil
}
