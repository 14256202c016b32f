package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/bridge"
	"huddle/internal/bridge/notifier"
	"huddle/internal/fault"
	"huddle/internal/team"
)

const (
	// defaultWait is under the 60 seconds after which clients give a call up.
	defaultWait = 45 * time.Second

	// maxReply is the most of a reply that one result holds, in bytes.
	maxReply = 40_000
)

// A Notifier is [notifier.Notifier], in this process or another.
type Notifier interface {
	Register(context.Context, notifier.Pending) error
	Acknowledge(ctx context.Context, d notifier.Pending, events int) error
}

// Peers is what ask_peer needs of the bridge.
type Peers struct {
	Bridge   bridge.Service
	Notifier Notifier

	// Admit says who a request is to the bridge, but for its team and agent, and
	// whether it may use the bridge at all.
	Admit func(context.Context) (bridge.Caller, bool)

	// List returns the peers for the tool's description. Nil means those of Bridge.
	List func(context.Context, bridge.Caller) ([]bridge.PeerInfo, error)

	Dir  string        // where peers work; "" leaves that to the bridge
	Wait time.Duration // for a reply, before a call returns its task's id; zero means 45 seconds
}

// AskPeer returns the tool that calls another agent.
func AskPeer(p Peers) Extra {
	if p.List == nil {
		p.List = p.Bridge.Peers
	}
	return Extra{tool: askTool(""), offer: p.offer, do: p.ask}
}

func askTool(peers string) tool {
	return tool{
		name: "ask_peer",
		description: "Ask another AI agent, and get its reply verbatim. It costs tokens and may change files. " +
			"A slow reply comes later, as an alert.",
		params: []param{
			{name: "peer", description: peers},
			{name: "prompt", description: "All it needs: it cannot see your conversation"},
			{name: "context", description: "From an earlier result, to continue"},
			{
				name: "return_format",
				enum: []string{string(bridge.Full), string(bridge.Summary), string(bridge.Verdict)},
			},
			{name: "background", kind: flagParam, description: "Do not wait"},
			{name: "task", description: "Alone: get this task's reply"},
		},
	}
}

func (p Peers) offer(ctx context.Context) *sdk.Tool {
	by, ok := p.Admit(ctx)
	if !ok {
		return nil
	}
	peers, _ := p.List(ctx, by) // the coordination tools are still of use
	var names []string
	for _, peer := range peers {
		if peer.Name != bridge.Echo && peer.Problem == "" {
			names = append(names, peer.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	def := askTool(strings.Join(names, ", ")).definition()
	def.Annotations = &sdk.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(true)}
	// Claude Code may defer this tool, but would put a long result in a file.
	def.Meta = sdk.Meta{"anthropic/maxResultSizeChars": 8 * maxReply}
	return def
}

// An askCall is one call of ask_peer.
type askCall struct {
	Peers
	extraCall
	by     bridge.Caller
	id     string // of its task
	offset int    // into the reply
}

func (p Peers) ask(ctx context.Context, e extraCall) (result, error) {
	by, ok := p.Admit(ctx)
	if !ok {
		return result{}, fault.New(fault.Refused,
			"this connection may not call peers: use huddle mcp, or the token in bridge-token")
	}
	by.Team = e.team
	by.Agent = string(e.agent)
	by.Session = e.origin.Session
	q := &askCall{Peers: p, extraCall: e, by: by}
	var err error
	switch task, prompt := e.text("task"), e.text("prompt"); {
	case e.request.Params.RequestState != "":
		err = q.resume(ctx)
	case task == "":
		err = q.submit(ctx)
	case prompt != "":
		err = fault.New(fault.Invalid, "task only gets a reply: to go on from it, pass peer, context and prompt")
	default:
		err = q.parseTaskRef(task)
	}
	if err != nil {
		return result{}, err
	}
	return q.await(ctx)
}

func (q *askCall) submit(ctx context.Context) (err error) {
	r := bridge.Request{
		Peer:    q.text("peer"),
		Context: q.text("context"),
		Prompt:  []bridge.Part{{Text: q.text("prompt")}},
		Format: bridge.Format(
			q.text("return_format"),
		),
		Dir:     q.Dir,
		Permits: canElicit(q.request) && !q.flag("background"),
	}
	if r.Peer == "" && r.Context != "" { // the default peer would know nothing of another's context
		page, err := q.Bridge.Tasks(ctx, q.by, bridge.Query{Context: r.Context, Own: true, Limit: 1})
		if err != nil {
			return err
		}
		if len(page.Tasks) > 0 {
			r.Peer = page.Tasks[0].Peer
		}
	}
	if r.Task, err = bridge.Question(ctx, q.Bridge, q.by, r); err != nil {
		return err
	}
	// If a hang-up lost the task's id, nobody would be sent its result.
	t, err := q.Bridge.Submit(context.WithoutCancel(ctx), q.by, r)
	q.id = t.ID
	return err
}

// parseTaskRef reads a task's id, which may end in "@" and an offset into its reply.
func (q *askCall) parseTaskRef(task string) error {
	id, digits, _ := strings.Cut(strings.TrimSpace(task), "@")
	offset, err := strconv.ParseUint(cmp.Or(digits, "0"), 10, 31)
	if err != nil {
		return fault.New(fault.Invalid, "%s is not a task: pass it as a result or alert gave it", team.Show(task))
	}
	q.id = id
	q.offset = int(offset)
	return nil
}

// register has the notifier take over the task's result after a time, unless it is registered again or
// acknowledged.
func (q *askCall) register(ctx context.Context, after time.Duration) error {
	pending := notifier.Pending{By: q.by, Task: q.id, Until: time.Now().Add(after)}
	return q.Notifier.Register(context.WithoutCancel(ctx), pending)
}

// await waits for the task's turn to end and returns its result, or else leaves that to the notifier.
func (q *askCall) await(ctx context.Context) (result, error) {
	wait := cmp.Or(q.Wait, defaultWait)
	t, events, err := q.Bridge.Task(context.WithoutCancel(ctx), q.by, q.id)
	if err != nil {
		return result{}, err
	}
	// No result is pending for a task that is only being read again.
	awaited := !t.TurnEnded() || q.text("task") == ""
	if awaited && !q.flag("background") {
		if err := q.register(ctx, wait+team.LeaseTime); err != nil {
			return result{}, err
		}
		waiting, stop := context.WithTimeout(ctx, wait)
		defer stop()
		var question *sdk.CallToolResult
		t, events, question = q.follow(waiting, t, events)
		if question != nil {
			return result{question: question}, q.register(ctx, answerWait)
		}
	}
	if awaited && (q.flag("background") || !t.TurnEnded()) {
		r := result{
			ID:      t.ID,
			Context: t.Context,
			Next:    "It is at work. Go on with yours: the reply will come as an alert. Do not ask again.",
		}
		return r, q.register(ctx, 0)
	}
	r, err := q.report(ctx, t)
	q.delivery.add(func(carried bool) { // on failure, the notifier takes over at its usual time
		if carried && err == nil {
			_ = q.Notifier.Acknowledge(context.WithoutCancel(ctx), notifier.Pending{By: q.by, Task: q.id}, events)
		} else if awaited {
			_ = q.register(ctx, 0)
		}
	})
	return r, cmp.Or(err, t.Err())
}

// follow returns the task, with the number of its events, once its turn has ended or it can be
// followed no further. It returns sooner with a question that the client must first answer.
func (q *askCall) follow(
	ctx context.Context,
	t bridge.Task,
	events int,
) (_ bridge.Task, _ int, question *sdk.CallToolResult) {
	errStop := errors.New("enough")
	asker := bridge.Asker{Service: q.Bridge, By: q.by, Decide: q.elicit}
	defer asker.Stop() // the notifier denies a request that is still open
	check := func() error {
		switch {
		case !q.answersFor(t):
			asker.Stop()
		case q.request.ProtocolVersion() >= sessionless:
			question = permitResult(t)
		default:
			asker.Update(ctx, t)
		}
		if question != nil || t.TurnEnded() {
			return errStop
		}
		return nil
	}
	if check() == nil {
		// An error needs no handling: the result stays pending, and the notifier sends it.
		_ = q.Bridge.Events(ctx, q.by, q.id, events, true, func(e bridge.Event) error {
			events = e.Seq
			if e.Status == nil {
				return nil
			}
			t = *e.Status
			return check()
		})
	}
	return t, events, question
}

func (q *askCall) report(ctx context.Context, t bridge.Task) (result, error) {
	reply, err := bridge.ReadReply(ctx, q.Bridge, q.by, q.id, q.offset, maxReply)
	r := result{ID: t.ID, Context: t.Context, State: t.State, Answer: reply.Text}
	if t.Usage != (bridge.Usage{}) {
		r.Usage = &t.Usage
	}
	switch {
	case reply.Rest > 0:
		r.Next = fmt.Sprintf(`The reply goes on: call ask_peer(task="%s@%d").`, t.ID, reply.Rest)
	case t.Asks():
		r.Next = "That is a question: answer it in the same context."
	case reply.Files > 0:
		r.Next = fmt.Sprintf("The reply also holds files: huddle tasks show %s --json has them.", t.ID)
	}
	return r, err
}
