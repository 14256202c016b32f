package install

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/station/hook"
)

// A Finding is the outcome of one check.
type Finding struct {
	What string `json:"what"` // the statement that was checked
	OK   bool   `json:"ok"`
	Fix  string `json:"fix,omitempty"` // how to make it true, in full sentences; "" if OK
}

// NewFinding returns the outcome of a check. The fix is kept only if the check has failed.
func NewFinding(ok bool, what, fix string) Finding {
	if ok {
		fix = ""
	}
	return Finding{What: what, OK: ok, Fix: fix}
}

const runInit = "Run `huddle init`."

// ToolsUnblocked is the statement that is false if a setting blocks Huddle's tools.
const ToolsUnblocked = "no setting holds back the coordination tools"

// HooksEnabled returns the finding about a setting, in the file at path, that turns hooks off.
func HooksEnabled(ok bool, setting, path string) Finding {
	fix := "Remove " + setting + " from " + path + ": it turns Huddle's hooks off."
	return NewFinding(ok, "no setting turns the hooks off", fix)
}

// ToolsBlocked returns the failure for a setting, in the file at path, that blocks Huddle's tools.
func ToolsBlocked(setting, path string) Finding {
	return NewFinding(false, ToolsUnblocked, "Remove "+setting+" from "+path+": it holds back Huddle's tools.")
}

// OnByDefault returns the value of a setting that is on if it is absent.
func OnByDefault(setting *bool) bool { return setting == nil || *setting }

// Check reports whether a client's user-level configuration is wired as
// [Installer.Plan] would leave it, and whether anything else in it stands in the
// way. It runs nothing; see [Installer.Commands].
func (in Installer) Check(client Client) []Finding {
	const readable = "the configuration can be read"
	findings, err := in.check(client)
	if err != nil {
		return []Finding{NewFinding(false, readable, "Correct this, then run `huddle init`: "+err.Error())}
	}
	return slices.Insert(findings, 0, NewFinding(true, readable, ""))
}

func (in Installer) check(client Client) ([]Finding, error) {
	d, err := in.openDraft(client)
	if err != nil {
		return nil, err
	}
	// Both of these look at the files as they are, so they come before wire.
	commands, err := d.commands()
	if err != nil {
		return nil, err
	}
	obstacles, err := d.obstacles()
	if err != nil {
		return nil, err
	}
	findings, err := d.wire()
	for _, argv := range [][]string{commands.Hook, commands.MCP} {
		if argv != nil {
			binary := argv[binaryArg]
			findings = append(findings, NewFinding(runnable(binary), binary+" can be run", runInit))
		}
	}
	return append(slices.Compact(findings), obstacles...), err
}

// obstacles finds what would keep the client from using Huddle and is not
// Huddle's to change.
func (d *Draft) obstacles() ([]Finding, error) {
	var findings []Finding
	if d.profile.Audit != nil {
		var err error
		if findings, err = d.profile.Audit(d); err != nil {
			return nil, err
		}
	}
	name := string(d.client.Name())
	for _, f := range d.files {
		path := f.original.path
		if extras := d.profile.dialectOf(path).rejects(f); len(extras) > 0 {
			fix := fmt.Sprintf("Remove %s from %s: %s rejects the whole file.",
				strings.Join(extras, " and "), path, name)
			findings = append(findings, NewFinding(false, name+" can parse "+path, fix))
		}
	}
	foreign, err := d.foreignServer()
	if foreign {
		const what = "the MCP server named " + hook.Server + " is the one that `huddle init` writes"
		fix := "Your own MCP server named " + hook.Server + " in " + d.profile.Server.Path() +
			" was left as it is, and none of its tools was allowed. " +
			"To use Huddle's instead, rename or remove yours and run `huddle init`."
		findings = append(findings, NewFinding(false, what, fix))
	}
	return findings, err
}

func (p Profile) dialectOf(path string) Dialect {
	if slices.Contains(p.Strict, path) {
		return Dialect{}
	}
	return p.Accepts
}

// rejects names what a file has that Huddle can keep but the client cannot read.
func (accepts Dialect) rejects(f *file) []string {
	if f.json == nil {
		return nil
	}
	var extras []string
	comments, trailingCommas := f.json.Extensions()
	if !accepts.ByteOrderMark && strings.HasPrefix(f.original.text, byteOrderMark) {
		extras = append(extras, "the byte order mark")
	}
	if !accepts.Comments && comments {
		extras = append(extras, "the comments")
	}
	if !accepts.TrailingCommas && trailingCommas {
		extras = append(extras, "the trailing commas")
	}
	return extras
}
