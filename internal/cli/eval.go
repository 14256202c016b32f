package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/hub/eval"
)

const evalHelp = `Play scenarios through a throw-away hub, and compare the alerts with those expected. With no
file, it plays the built-in scenarios, which are model-labelled. It uses the configured model,
if there is one, and exits 3 if any scenario fails.

A file is TOML:

  [[scenario]]
  name = "two agents on one file"
  steps = [
    { agent = "ana", edit = "src/cart.py" },
    { agent = "ben", edit = "src/cart.py" },
  ]
  expect = [
    { agent = "ben", kind = "overlap", from = "ana" },
    { agent = "ana", kind = "overlap", from = "ben" },
  ]

A scenario may also have allow, like expect, and needs_model. A step has an agent, perhaps a role,
and at most one of: intent (with domain), prompt, finish, read, edit, note (with about),
message or directive (with to), ticket (with to and urgent), take, close, leave.`

func (a *app) evalCommand() *cobra.Command {
	var (
		only  string
		rules bool
	)
	c := a.addJSONFlag(&cobra.Command{
		Use:     "eval [FILE...]",
		Short:   "Measure the alerts against scenarios, built-in or your own",
		Long:    evalHelp,
		Example: "  huddle eval\n  huddle eval --rules our-scenarios.toml\n  huddle eval --only duplicate --json",
		RunE: func(cmd *cobra.Command, files []string) error {
			scenarios, err := chosenScenarios(files, only)
			if err != nil {
				return err
			}
			var opts eval.Options
			if !rules {
				if opts, err = a.evalOptions(len(scenarios)); err != nil {
					return err
				}
			}
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			r, err := eval.Run(ctx, scenarios, opts)
			if err != nil {
				return err
			}
			return exitNoUnless(r.Failed == 0, report(a, r, evalText(r, len(files) == 0)))
		},
	})
	c.Flags().BoolVar(&rules, "rules", false, "use the rules alone, even if a model is configured")
	c.Flags().StringVar(&only, "only", "", "play only the scenarios whose names hold this `text`")
	return c
}

// evalOptions asks for the configured model, if any. That is slow, so it shows progress.
func (a *app) evalOptions(scenarios int) (opts eval.Options, err error) {
	home, err := a.home()
	if err != nil {
		return opts, err
	}
	if opts.Config, err = config.Load(home); err != nil || !opts.Config.Model.On() {
		return opts, err
	}
	fmt.Fprintf(a.err, "Playing %s with the model %s. For the rules alone, add --rules.\n",
		count(scenarios, "scenario"), escape(opts.Config.Model.Name))
	opts.Progress = func(r eval.Result) { fmt.Fprintf(a.err, "%s: %s\n", r.Outcome, escape(r.Name)) }
	return opts, nil
}

func chosenScenarios(files []string, only string) (scenarios []eval.Scenario, err error) {
	if len(files) == 0 {
		scenarios, err = eval.BuiltIn()
	} else {
		scenarios, err = eval.Load(files...)
	}
	scenarios = slices.DeleteFunc(scenarios, func(s eval.Scenario) bool {
		return !strings.Contains(strings.ToLower(s.Name), strings.ToLower(only))
	})
	if err == nil && len(scenarios) == 0 {
		err = fault.New(fault.Invalid, "no scenario has %q in its name: --json lists them all", only)
	}
	return scenarios, err
}

func evalText(r eval.Report, builtIn bool) string {
	var b strings.Builder
	for _, result := range r.Scenarios {
		b.WriteString(failureText(result))
	}
	if b.Len() > 0 {
		b.WriteByte('\n')
	}
	scaled := func(format string, scale float64, value *float64) string {
		if value == nil {
			return "-"
		}
		return fmt.Sprintf(format, scale**value)
	}
	rows := table{{"KIND", "RIGHT", "FALSE", "MISSED", "PRECISION", "RECALL", "MEDIAN DELAY", "MAX DELAY", "TOKENS"}}
	r.All.Kind = "all"
	for _, s := range append(r.Kinds, r.All) {
		rows = append(rows, []string{
			string(s.Kind), strconv.Itoa(s.Right), strconv.Itoa(s.False), strconv.Itoa(s.Missed),
			scaled("%.0f%%", 100, s.Precision), scaled("%.0f%%", 100, s.Recall),
			scaled("%.1f ms", 1, s.MedianMS), scaled("%.1f ms", 1, s.MaxMS), strconv.Itoa(s.Tokens),
		})
	}
	how := "On rules alone"
	if r.Model != "" {
		how = fmt.Sprintf("With %s (%s; %s, %d tokens%s)",
			escape(r.Model), r.Mode, count(r.Spend.Calls, "call"), r.Spend.Tokens(), costText(r.Spend))
	}
	fmt.Fprintf(&b, "%s\n\n%s: %d passed, %d failed", rows.text(0), how, r.Passed, r.Failed)
	if r.NeedsModel > 0 {
		fmt.Fprintf(&b, ", %d missed for want of a model", r.NeedsModel)
	}
	b.WriteByte('.')
	if builtIn {
		b.WriteString(" The built-in scenarios are model-labelled.")
	}
	return b.String()
}

// failureText says how a scenario went wrong, or returns "" if it passed.
func failureText(r eval.Result) string {
	switch r.Outcome {
	case eval.Passed:
		return ""
	case eval.NeedsModel:
		return "needs a model: " + escape(r.Name) + "\n"
	default:
	}
	var b strings.Builder
	fmt.Fprintf(&b, "FAILED: %s\n", escape(r.Name))
	for _, w := range r.Missed {
		alert := strings.TrimSpace(fmt.Sprintf("[%s] %s", w.Kind, w.From))
		fmt.Fprintf(&b, "  %s was not told: %s\n", escape(string(w.Agent)), escape(alert))
	}
	for _, h := range r.False {
		fmt.Fprintf(&b, "  %s was wrongly told: %s\n", h.Agent, escape(h.Text))
	}
	return b.String()
}
