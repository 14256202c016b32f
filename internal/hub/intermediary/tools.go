package intermediary

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"huddle/internal/fault"
	"huddle/internal/hub/intermediary/model"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// A tool is one thing that the model can do. Its arguments are all scalars, which
// is as much of JSON Schema as every provider and small model handles.
type tool struct {
	model.Tool
	use func(*round, context.Context, json.RawMessage) (string, error)
}

type toolbox []tool

func newToolbox(traced bool) toolbox {
	tools := toolbox{
		newTool("alert", "Tell one agent something that bears on its work.", (*round).alert),
		newTool("open_ticket", "Escalate a problem that someone must take on.", (*round).openTicket),
		newTool("read_team", "Read who is doing what, and the open tickets.", (*round).readTeam),
		newTool("search_notes", "Search all the team's notes, tickets and earlier work.", (*round).searchNotes),
		newTool("remember", "Replace your memory of this team, which is all that you keep between batches.",
			(*round).remember),
		newTool("refine_verdict",
			"Correct the verdict on a delivered alert, if what its agent did shows it to be wrong.",
			(*round).refineVerdict),
	}
	if traced {
		tools = append(tools,
			newTool("read_traces", "Read the latest spans of your work on this team.", (*round).readTraces),
			newTool("annotate_trace", "Leave a remark on a span that you have read.", (*round).annotateTrace))
	}
	return tools
}

func newTool[Args any](name, description string, use func(*round, context.Context, Args) (string, error)) tool {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(err) // the types are this file's
	}
	if kind := schema.Properties["kind"]; kind != nil {
		kind.Description = kindDescription
	}
	text, _ := json.Marshal(schema)
	decodeAndUse := func(c *round, ctx context.Context, raw json.RawMessage) (string, error) {
		var args Args
		dec := json.NewDecoder(bytes.NewReader(raw))
		dec.DisallowUnknownFields()
		if err := dec.Decode(&args); err != nil || !json.Valid(raw) {
			return "", fault.New(fault.Invalid, "the arguments of %s do not fit its schema, which has %s", name,
				strings.Join(schema.PropertyOrder, ", "))
		}
		return use(c, ctx, args)
	}
	return tool{Tool: model.Tool{Name: name, Description: description, Schema: text}, use: decodeAndUse}
}

func (b toolbox) declared() (tools []model.Tool) {
	for _, t := range b {
		tools = append(tools, t.Tool)
	}
	return tools
}

// useAll runs every call. A failure becomes that call's result, for the model to read. It is
// also returned if the call was malformed or an alert was misaddressed, rather than refused.
func (c *round) useAll(ctx context.Context, calls []model.Call) (results []model.Result, malformedCall error) {
	for i, call := range calls {
		text := ""
		err := fault.New(fault.Limit, "one turn may make only %d calls", maxCallsEachStep)
		if i < maxCallsEachStep {
			text, err = c.use(ctx, call)
		}
		if err != nil {
			text = err.Error()
		}
		if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.NotFound && call.Name == "alert" {
			malformedCall = err
			c.Logger.Info("the model made a malformed tool call", "team", c.team, "error", err)
		}
		results = append(results, model.Result{Call: call, Text: text, Failed: err != nil})
	}
	return results, malformedCall
}

func (c *round) use(ctx context.Context, call model.Call) (result string, err error) {
	ctx, span := c.Tracer.ToolCall(ctx, tracedCall(call))
	defer func() { span.End(result, err) }()
	i := slices.IndexFunc(c.tools, func(t tool) bool { return t.Name == call.Name })
	if i < 0 {
		return "", fault.New(fault.Invalid, "there is no tool %s", team.Show(call.Name))
	}
	return c.tools[i].use(c, ctx, call.Arguments)
}

func (c *round) advise(ctx context.Context, v team.Advice) (string, error) {
	v.Through = c.reading.Through
	return c.hub.Advise(ctx, c.team, v)
}

// kindDescription tells the model what an alert's kind may be. It is too long for a struct tag.
const kindDescription = "overlap (both change one thing), duplicate (the same work), " +
	"or context (anything else that it should know)"

type alertArgs struct {
	To      team.Name      `json:"to" jsonschema:"the agent to tell"`
	Kind    team.AlertKind `json:"kind"` // described by kindDescription
	With    team.Name      `json:"with,omitempty" jsonschema:"the other agent; required unless note is given"`
	Target  target.Target  `json:"target,omitempty" jsonschema:"for overlap: the file or resource"`
	Note    string         `json:"note,omitempty" jsonschema:"for context: the id of a note to hand over, such as n12"`
	Against string         `json:"against,omitempty" jsonschema:"the id of another note that this note contradicts"`
	Text    string         `json:"text" jsonschema:"one or two sentences"`
}

func (c *round) alert(ctx context.Context, args alertArgs) (string, error) {
	return c.advise(ctx, team.Advice{Alert: new(team.AdvisedAlert(args))})
}

type ticketArgs struct {
	Source string `json:"source" jsonschema:"the id of the note that calls for it, or the name of the agent that does"`

	To     team.Name `json:"to,omitempty" jsonschema:"an agent, a role or person; leave it out to have it routed"`
	Text   string    `json:"text" jsonschema:"what is wrong and what is needed, in a few sentences"`
	Urgent bool      `json:"urgent,omitempty"`
}

func (c *round) openTicket(ctx context.Context, args ticketArgs) (string, error) {
	return c.advise(ctx, team.Advice{Ticket: new(team.AdvisedTicket(args))})
}

type teamArgs struct {
	Agent team.Name `json:"agent,omitempty" jsonschema:"one agent to read about in full"`
}

func (c *round) readTeam(ctx context.Context, args teamArgs) (string, error) {
	return c.hub.Inquire(ctx, c.team, team.Inquiry{Agent: args.Agent})
}

type searchArgs struct {
	Query string `json:"query" jsonschema:"words, a path, or an id such as n12 for the whole text"`
}

func (c *round) searchNotes(ctx context.Context, args searchArgs) (string, error) {
	return c.hub.Inquire(ctx, c.team, team.Inquiry{Search: cmp.Or(args.Query, "notes")})
}

type memoryArgs struct {
	Text string `json:"text" jsonschema:"the whole of it, in at most 300 words"`
}

func (c *round) remember(ctx context.Context, args memoryArgs) (string, error) {
	return c.advise(ctx, team.Advice{Memory: &args.Text})
}

type verdictArgs struct {
	Alert   team.Seq     `json:"alert" jsonschema:"the alert's number"`
	Verdict team.Verdict `json:"verdict" jsonschema:"acted_on, ignored or unclear"`
	Grounds string       `json:"grounds" jsonschema:"what the agent did"`
}

func (c *round) refineVerdict(ctx context.Context, args verdictArgs) (string, error) {
	return "Recorded.", c.hub.Refine(ctx, c.team,
		team.Refinement{Alert: args.Alert, Verdict: args.Verdict, Grounds: args.Grounds, Model: c.settings.Name})
}

type tracesArgs struct {
	Limit int `json:"limit,omitempty" jsonschema:"how many, up to 15"`
}

func (c *round) readTraces(ctx context.Context, args tracesArgs) (string, error) {
	const most = 15
	records, err := c.Tracer.Recent(ctx, c.team, min(cmp.Or(args.Limit, most), most))
	var b strings.Builder
	for _, r := range records {
		c.spans = append(c.spans, r.SpanID)
		fmt.Fprintf(&b, "- span %s, %s, %s ago, %s: %q\n", team.Show(r.SpanID), team.Show(r.Name),
			team.Ago(time.Now(), r.Start), team.Show(r.Status), r.Output)
	}
	return cmp.Or(b.String(), "There are no spans yet."), err
}

type remarkArgs struct {
	Span        string `json:"span" jsonschema:"its id"`
	Label       string `json:"label" jsonschema:"a word or two"`
	Explanation string `json:"explanation"`
}

func (c *round) annotateTrace(ctx context.Context, args remarkArgs) (string, error) {
	if !slices.Contains(c.spans, args.Span) { // so it can never be another team's span
		return "", fault.New(fault.NotFound, "%s is not a span that you have read: call read_traces first",
			team.Show(args.Span))
	}
	return "Recorded.", c.Tracer.Annotate(ctx, args.Span, args.Label, args.Explanation)
}
