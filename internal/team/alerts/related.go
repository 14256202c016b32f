package alerts

import (
	"fmt"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/duplicates"
	"huddle/internal/team/history"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// relatedKind tells an agent of a few tasks that are near its own, and leaves its model to judge whether
// one is the same. If the alert has a target, the tasks are near that file instead. It holds only their
// ids, so no word of a prompt is stored with it.
type relatedKind struct {
	defaults
	asksNothing
}

// relatedIntents returns the id of the task of each of the alert's other parties.
func relatedIntents(al *team.Alert) []team.Seq { return team.DetailOf[team.RelatedDetail](al).Intents }

func (relatedKind) Rank(*team.Alert) Rank { return rankGuess }

func (relatedKind) Interrupts(*state.State, *team.Alert) Interruption { return WaitsForCall }

// Text words the tasks that are still under way, or finished and not known to have landed.
func (relatedKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	var (
		tasks    []string
		underWay bool
	)
	for i, id := range relatedIntents(&q.Alert) {
		if b := st.Agent(q.With[i]); b != nil && b.Intent.ID == id && st.Live(b) {
			tasks = append(tasks, liveTaskText(st, b))
			underWay = underWay || st.Working(b)
		} else if j := st.History.Find(id); j != nil && duplicates.Redoable(st, j, a) {
			tasks = append(tasks, finishedTaskText(st, j))
		}
	}
	if len(tasks) == 0 {
		return ""
	}
	list := strings.Join(tasks, "; ")
	if q.Target != "" && !underWay {
		return fmt.Sprintf("%s. That may come to %s, which you are changing. "+
			"If your change could get in its way, tell your user. If not, carry on.", list, quote.Name(q.Target))
	}
	if q.Target != "" {
		return fmt.Sprintf("%s. That may come to %s, which you are changing. "+
			"If your change could get in its way, say so: send_message. If not, carry on.", list, quote.Name(q.Target))
	}
	subject := "that"
	if len(tasks) > 1 {
		subject = "one of these"
	}
	step := "look at it before you redo it"
	if underWay {
		step = "agree who does it: send_message"
	}
	return fmt.Sprintf("Near your task: %s. If %s is the same work as yours, %s. If not, carry on.", list, subject,
		step)
}

func liveTaskText(st *state.State, b *state.Agent) string {
	files := "no files yet"
	if changed := duplicates.ChangedFiles(st, b); len(changed) > 0 {
		files = "changed " + quote.Names(changed, len(changed), state.MaxOthers)
	} else if declared := duplicates.DeclaredFiles(b); len(declared) > 0 {
		files = "plans to change " + quote.Names(declared, len(declared), state.MaxOthers)
	}
	verb := "is on"
	if !st.Working(b) {
		verb = "has stopped, and was on"
	}
	return fmt.Sprintf("%s %s %s (%s%s)", b.Name, verb, quote.Text(b.Intent.Text, quote.Short), files, b.BranchSuffix())
}

func finishedTaskText(st *state.State, j *history.Job) string {
	files := quote.Names(j.Changed, j.Total, state.MaxOthers)
	if j.Branch != "" {
		files += ", on " + quote.Name(j.Branch)
	}
	task := quote.Text(j.Intent, quote.Short)
	return fmt.Sprintf("%s finished %s %s ago (changed %s)", j.Agent, task, quote.Ago(st.Now, j.Ended), files)
}

func (relatedKind) Outdated(*team.Alert) string { return "the other work had landed, or been given up" }

func (relatedKind) Reason(al *team.Alert) team.Reason {
	return because("named-file", "the task of "+quote.Few(al.With)+" holds the name of "+quote.Name(al.Target))
}

func (relatedKind) Headline(al *team.Alert) string {
	return "was told of related work by " + quote.Few(al.With)
}

func (relatedKind) PrivateNames(al *team.Alert) []team.PrivateName { return privateFiles(al.Target) }

func (relatedKind) Redact(*team.Alert) {}

func (relatedKind) Raised(_ *state.State, a *state.Agent, q *state.Queued) {
	for _, id := range relatedIntents(&q.Alert) {
		a.MarkTold(state.TaskTopic, id)
	}
}
