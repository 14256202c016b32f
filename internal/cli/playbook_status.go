package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

func (p *playbookCLI) statusCommand() *cobra.Command {
	return p.command("status", "Show the board", cobra.NoArgs,
		func(ctx context.Context, pb *playbook.Playbook, _ []string) error {
			s, err := pb.Status(ctx)
			var lines []string
			section := func(more ...string) {
				if len(more) > 0 && len(lines) > 0 {
					lines = append(lines, "")
				}
				lines = append(lines, more...)
			}
			for _, h := range s.Halts {
				lines = append(lines, "Stop: "+h.String())
			}
			const noProduct = `There is no product; start one with: huddle playbook product add NAME "the idea"`
			section(p.rows(productTable(s.Products), noProduct)...)
			section(outlookLines(s)...)
			section(p.rows(handoffTable(s.Handoffs))...)
			section(p.rows(escalationTable(s.Escalations))...)
			if len(s.Runs) > 0 {
				spent := fmt.Sprintf("Today's runs count %d of %d tokens.", s.Spent, s.Budget)
				section(append(p.rows(runTable(s.Runs)), spent)...)
			}
			section(s.Notes...)
			if len(s.Needs) > 0 {
				section("Waiting for you:")
			}
			lines = append(lines, needLines(s.Needs)...)
			return reportLines(p, s, err, lines...)
		})
}

func (p *playbookCLI) logCommand() *cobra.Command {
	const shortHashLen = 8
	var limit uint16
	c := p.command("log", "Show the commits that changed the playbook, the latest first", cobra.NoArgs,
		func(ctx context.Context, pb *playbook.Playbook, _ []string) error {
			records, err := pb.Log(ctx, int(limit))
			if err != nil {
				return err
			}
			t := table{{"TIME", "COMMIT", "BY", "CHANGE"}}
			for _, r := range records {
				if p.json {
					if err := printJSON(p.out, r); err != nil {
						return err
					}
				}
				if r.ByHand {
					r.Subject = "(by hand) " + r.Subject
				}
				subject := strings.TrimPrefix(r.Subject, "playbook: "+r.By+" ")
				t = append(t, []string{r.Time.Format(time.DateTime), r.Commit[:shortHashLen], r.By, subject})
			}
			if p.json {
				return nil
			}
			return reportLines(p, records, nil, p.rows(t, "Nothing has been committed.")...)
		})
	c.Flags().Uint16VarP(&limit, "limit", "n", 50, "show this `many` commits; 0 means all")
	return c
}

// rows returns a table's lines or, if it has only headings, the other lines.
func (p *playbookCLI) rows(t table, otherwise ...string) []string {
	if len(t) == 1 {
		return otherwise
	}
	return strings.Split(t.text(p.width()), "\n")
}

func productTable(products []playbook.ProductStatus) table {
	t := table{{"PRODUCT", "PHASE", "TURN", "BUGS"}}
	for _, s := range products {
		turn := strings.Join(s.Next, " or ")
		if s.Holder != "" {
			turn = s.Holder + " holds it until " + s.Turn.Expires.Local().Format(time.DateTime)
		}
		var bugs []string
		for _, bug := range s.Bugs {
			bugs = append(bugs, strings.TrimSpace(bug.ID+" "+bug.Priority+" "+bug.Text))
		}
		t = append(t, []string{s.Name, s.Phase, turn, strings.Join(bugs, "; ")})
	}
	return t
}

// outlookLines says for each product who runs on it, who is next, and why it waits. They are no table,
// which would cut the reasons short.
func outlookLines(s playbook.Status) (lines []string) {
	add := func(name string, o rules.Outlook) {
		for _, agent := range o.Running {
			lines = append(lines, name+": "+agent+" is running.")
		}
		for _, task := range o.Next {
			lines = append(lines, name+": next, "+task.String()+".")
		}
		for _, wait := range o.Waits {
			lines = append(lines, name+" waits: "+wait.Text)
		}
	}
	for _, product := range s.Products {
		add(product.Name, product.Outlook)
	}
	add("Other work", s.General)
	hasNext := func(p playbook.ProductStatus) bool { return len(p.Outlook.Next) > 0 }
	if slices.ContainsFunc(s.Products, hasNext) || len(s.General.Next) > 0 {
		lines = append(lines, "That starts when the scheduler runs: huddle playbook run")
	}
	return lines
}

func handoffTable(handoffs []rules.Handoff) table {
	t := table{{"HANDOFF", "STATUS", "FROM", "TO", "PRODUCT", "ACTION", "NOTE"}}
	for _, h := range handoffs {
		t = append(t, []string{h.ID, handoffStatusText(h.Status), h.From, h.To, h.Product, h.Action, h.Note})
	}
	return t
}

func escalationTable(escalations []rules.Escalation) table {
	t := table{{"ESCALATION", "STATUS", "FROM", "WITH", "PRODUCT", "QUESTION", "ANSWER"}}
	for _, e := range escalations {
		t = append(t, []string{e.ID, escalationStatusText(e), e.From, string(e.Tier), e.Product, e.Question, e.Note})
	}
	return t
}

func runTable(runs []rules.Run) table {
	t := table{{"AGENT", "LAST RUN", "OUTCOME", "TOKENS", "COST"}}
	for _, r := range runs {
		t = append(t, []string{
			r.Agent,
			r.Started.Local().Format(time.DateTime),
			string(r.Outcome),
			formatOptional("%d", r.Tokens),
			formatOptional(dollars, r.CostUSD),
		})
	}
	return t
}

func handoffStatusText(s rules.Status) string {
	if s == rules.Closed {
		return "verified"
	}
	return strings.ReplaceAll(string(s), "_", " ")
}

func escalationStatusText(e rules.Escalation) string {
	if e.Answered() {
		return "answered"
	}
	return string(e.Status)
}
