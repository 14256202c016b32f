package playbook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/atomicfile"
	"huddle/internal/mask"
	"huddle/internal/playbook/rules"
	"huddle/internal/shorten"
)

const (
	noticesFile = "notices.json"

	// A notice whose command fails is tried again after noticeRetryDelay, up to maxNoticeTries in all.
	noticeRetryDelay = 5 * time.Minute
	maxNoticeTries   = 3

	maxPastNotices = 500 // kept, of needs that are no longer listed
	maxNoticeChars = 1000
)

// A notice records that the person has been told of a need, or that this has been tried.
type notice struct {
	Kind  NeedKind  `json:"kind"`
	Key   string    `json:"key"` // see [noticeKey]
	Sent  bool      `json:"sent,omitempty"`
	Tries int       `json:"tries"`
	Tried time.Time `json:"tried"`
}

func (n notice) isDue(now time.Time) bool {
	return !n.Sent && n.Tries < maxNoticeTries && now.Sub(n.Tried) >= noticeRetryDelay
}

// Notify tells the person of each need that they have not been told of. It is for a caller that has
// changed the playbook. While a run is under way it does nothing, since that run's scheduler will tell them.
func (pb *Playbook) Notify(ctx context.Context) error {
	if pb.opts.Notify == nil || pb.read().AnyRunning() {
		return nil
	}
	return pb.notify(ctx)
}

// notify calls [Options.Notify] once for each need. The state folder records which it has been called for,
// so neither a restart nor another process repeats one. A crash can repeat a notice, but not lose one.
func (pb *Playbook) notify(ctx context.Context) error {
	if pb.opts.Notify == nil {
		return nil
	}
	path, err := pb.trust.Path(noticesFile)
	if err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return err
	}
	defer lock.Close()
	b := pb.read()
	if b.Err() != nil { // a change may have been half written
		if b, err = pb.load(ctx); err != nil {
			return err
		}
	}
	needs, err := pb.needs(ctx, b)
	if err != nil {
		return err
	}
	var stored []notice
	data, _ := os.ReadFile(path)      // there is none at first
	_ = json.Unmarshal(data, &stored) // if it is damaged, the person hears of each need again
	notices := withNeeds(stored, b, needs)
	if len(notices) != len(stored) {
		err = saveNotices(path, notices)
	}
	for _, need := range needs {
		key := noticeKey(b, need)
		n := &notices[slices.IndexFunc(notices, func(n notice) bool { return n.Key == key })]
		if err != nil || !n.isDue(pb.opts.Now()) {
			continue
		}
		err = pb.opts.Notify(ctx, pb.noticeText(need))
		if ctx.Err() != nil && err != nil {
			return nil // the notice is still due
		}
		n.Sent = err == nil
		n.Tries++
		n.Tried = pb.opts.Now()
		err = errors.Join(err, saveNotices(path, notices))
	}
	return err
}

func saveNotices(path string, notices []notice) error {
	data, _ := json.Marshal(notices) // they are plain data
	return atomicfile.Write(path, data, 0o600)
}

// withNeeds returns the notices with one for each need. Most needs that have gone are forgotten, so that
// they are news if they return. The notices of gates and of stuck work are kept, because those needs are
// unlisted whenever an agent runs on their product.
func withNeeds(stored []notice, b *rules.Board, needs []Need) []notice {
	listed := map[string]bool{}
	for _, need := range needs {
		listed[noticeKey(b, need)] = true
	}
	var notices []notice
	for i, n := range stored {
		// A file that is ambiguous may hide a need of any kind.
		mayReturn := n.Kind == NeedApproval || n.Kind == NeedStuck || b.Err() != nil
		if listed[n.Key] || mayReturn && len(stored)-i <= maxPastNotices {
			notices = append(notices, n)
		}
		delete(listed, n.Key)
	}
	for _, need := range needs {
		if key := noticeKey(b, need); listed[key] {
			notices = append(notices, notice{Kind: need.Kind, Key: key})
			delete(listed, key)
		}
	}
	return notices
}

// noticeKey identifies the occasion of a need. It changes when a need with the same id is news again, as
// when a product that the person rejected returns to their gate.
func noticeKey(b *rules.Board, n Need) string {
	var occasion string
	switch n.Kind {
	case NeedRepair: // one notice serves for all errors, however their lines move
		return string(n.Kind)
	case NeedApproval, NeedAdvance:
		occasion = strconv.Itoa(b.PersonsDecisions(n.Product))
	case NeedStuck:
		occasion = n.occasion
	case NeedAnswer, NeedAcceptance:
		occasion = n.Text
	}
	return hashJSON([]string{string(n.Kind), n.ID, occasion})
}

// noticeText returns what the person is told of a need. It may leave the machine, so it is masked.
func (pb *Playbook) noticeText(n Need) string {
	text := shorten.Chars(mask.Secrets(n.Text), maxNoticeChars)
	return fmt.Sprintf("%s\nIn %s, run: %s", text, pb.dir, n.Command)
}
