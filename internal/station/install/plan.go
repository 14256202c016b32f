package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/station/hook"
)

// A Plan is what [Installer.Apply] would do for one client.
type Plan struct {
	Client  hook.ClientName `json:"client"`
	Changes []Change        `json:"changes"` // none if the client is already as it should be
	Steps   []string        `json:"steps"`   // what only the user can do, each in full sentences

	// Manual holds the changes to files that are read-only. They are not in Changes or Diff.
	Manual []ManualChange `json:"manual,omitempty"`

	// Diff shows the changes as a unified diff. All but Huddle's own words are
	// hidden, so it is safe to print, and is not a patch.
	Diff string `json:"diff"`

	receipt Change
	folders []string // those that we made, to delete if they are left empty
}

// Plan works out how to wire a client, and changes nothing. If any of the
// client's files cannot be used there is no plan, and the error gives the file
// and the line.
func (in Installer) Plan(client Client) (Plan, error) {
	if !filepath.IsAbs(in.Binary) || !filepath.IsAbs(in.StateDir) {
		return Plan{}, fault.New(fault.Invalid,
			"the binary %q and the state folder %q must be absolute paths", in.Binary, in.StateDir)
	}
	d, err := in.openDraft(client)
	if err != nil {
		return Plan{}, err
	}
	if _, err := d.wire(); err != nil {
		return Plan{}, err
	}
	obstacles, err := d.obstacles()
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Client: client.Name(), Steps: d.steps()}
	for _, f := range d.files {
		if f.changed() {
			plan.Changes = append(plan.Changes, f.change(true))
		}
	}
	template, err := in.template(client)
	if err != nil {
		return Plan{}, err
	}
	plan.deferReadOnly(template)
	for _, c := range plan.Changes {
		if c.Action == Create {
			d.receipt.willMake(c.Path)
		}
	}
	for _, obstacle := range obstacles {
		if !obstacle.OK {
			plan.Steps = append(plan.Steps, obstacle.Fix)
		}
	}
	if len(plan.Changes) > 0 {
		plan.Steps = append(plan.Steps, d.profile.Advice...)
	}
	text, err := json.MarshalIndent(d.receipt, "", "  ")
	if err != nil {
		return Plan{}, err
	}
	plan.receipt = newChange(d.saved, string(text)+"\n", true)
	plan.folders = d.receipt.Folders
	plan.Diff, err = diff(plan.Changes, template)
	return plan, err
}

// PlanRemoval works out how to take Huddle out of a client, wherever the
// environment put its files when it was wired. It fails as [Installer.Plan] does.
func (in Installer) PlanRemoval(client Client) (Plan, error) {
	d, err := in.openDraft(client)
	if err != nil {
		return Plan{}, err
	}
	for _, at := range d.receipt.Places {
		d.profile = client.Profile(at)
		if err := d.unwire(); err != nil {
			return Plan{}, err
		}
	}
	plan := Plan{
		Client:  client.Name(),
		Steps:   d.steps(),
		receipt: newChange(d.saved, "", false),
		folders: d.receipt.Folders,
	}
	for _, f := range d.files {
		if f.changed() {
			made := f.script != nil || d.receipt.record(f.original.path).Made
			plan.Changes = append(plan.Changes, f.change(f.text() != "" || !made))
		}
	}
	plan.deferReadOnly(nil)
	if len(plan.Manual) > 0 { // The entries that stay need their launcher, and a later removal the receipt.
		plan.Changes = slices.DeleteFunc(plan.Changes, func(c Change) bool {
			return filepath.Base(c.Path) == launcherName
		})
		plan.receipt = Change{}
	}
	template, err := in.template(client)
	if err != nil {
		return Plan{}, err
	}
	plan.Diff, err = diff(plan.Changes, template)
	return plan, err
}

// wire edits the draft, and finds for each part whether it was there already.
func (d *Draft) wire() ([]Finding, error) {
	var findings []Finding
	var err error
	part := func(what string, edit func() error) {
		if err == nil {
			before := d.edits()
			err = edit()
			findings = append(findings, NewFinding(slices.Equal(before, d.edits()), what, runInit))
		}
	}
	if d.usesLauncher() { // It is written first, so that no hook lacks it.
		part("the launcher "+d.profile.launcherPath()+" is current", d.writeLauncher)
	}
	foreign, serverErr := d.foreignServer()
	err = cmp.Or(err, serverErr)
	part("the hooks in "+d.profile.Hooks.Path()+" are current", func() error { return d.profile.Hooks.Install(d) })
	if foreign {
		return findings, cmp.Or(err, d.grant(nil))
	}
	part("the MCP server in "+d.profile.Server.Path()+" is current", func() error {
		argv := mcpCommand(d.program(), d.StateDir, d.client.Name())
		return d.profile.Server.Write(d, append(argv, d.profile.dirArgs()...))
	})
	if d.profile.Grants != nil {
		part("the coordination tools are allowed in "+d.profile.Grants.Path(), func() error { return d.grant(d.Tools) })
	}
	return findings, err
}

func (d *Draft) unwire() error {
	if err := d.grant(nil); err != nil {
		return err
	}
	foreign, err := d.foreignServer()
	if err == nil && !foreign {
		err = d.profile.Server.Remove(d)
	}
	if err != nil {
		return err
	}
	if err := d.profile.Hooks.Remove(d); err != nil {
		return err
	}
	return d.RemoveScript(d.profile.launcherPath())
}

func (d *Draft) grant(tools []string) error {
	if d.profile.Grants == nil {
		return nil
	}
	return d.profile.Grants.Grant(d, tools)
}

// steps returns what the draft's own edits leave for the user to do.
func (d *Draft) steps() []string {
	if !d.displaced {
		return nil
	}
	const format = "Some of your own hooks have moved up their lists. Start `%s` and trust them again."
	return []string{fmt.Sprintf(format, d.client.Name())}
}

// edits returns the text of each file that the draft has changed so far.
func (d *Draft) edits() []string {
	var texts []string
	for _, f := range d.files {
		if f.changed() {
			texts = append(texts, f.text())
		}
	}
	return texts
}
