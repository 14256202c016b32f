package install

import (
	"errors"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/station/install/jsonedit"
	"huddle/internal/station/install/tomledit"
)

// byteOrderMark starts the files that some Windows editors save.
const byteOrderMark = "\uFEFF"

// A Draft is one client's files and receipt, being edited in memory.
type Draft struct {
	Installer

	client  Client
	at      Place
	profile Profile

	read    func(path string) (snapshot, error)
	files   []*file // in the order of first use
	receipt receipt
	saved   snapshot // of the receipt

	displaced bool // a hook of the user's has moved, and must be trusted again
}

// A file is a configuration file in a [Draft], parsed as JSON or as TOML, or else a script.
type file struct {
	original snapshot
	json     *jsonedit.Doc
	toml     *tomledit.Doc
	script   *script
}

// body returns the original text without its byte order mark.
func (f *file) body() []byte { return []byte(strings.TrimPrefix(f.original.text, byteOrderMark)) }

// text returns what the file would hold if the draft were applied.
func (f *file) text() string {
	if f.script != nil {
		return f.script.text
	}
	mark := strings.TrimSuffix(f.original.text, string(f.body()))
	if f.json != nil {
		return mark + string(f.json.Bytes())
	}
	return mark + string(f.toml.Bytes())
}

// changed reports whether the draft has edited the file.
func (f *file) changed() bool {
	return f.text() != f.original.text || f.script != nil && f.script.executable != f.original.executable
}

// change returns the change that gives the file its new text, or that deletes it.
func (f *file) change(keep bool) Change {
	c := newChange(f.original, f.text(), keep)
	if f.script != nil {
		c.isScript = true
		c.after.executable = keep && f.script.executable
	}
	return c
}

// newDraft returns a draft that has read nothing yet.
func (in Installer) newDraft(client Client) (*Draft, error) {
	at, err := in.locate(client)
	if err != nil {
		return nil, err
	}
	return &Draft{Installer: in, client: client, at: at, profile: client.Profile(at), read: readFile}, nil
}

// template returns a draft of what wiring a client would write into empty files.
func (in Installer) template(client Client) (*Draft, error) {
	d, err := in.newDraft(client)
	if err != nil {
		return nil, err
	}
	d.read = func(path string) (snapshot, error) { return snapshot{path: path}, nil }
	_, err = d.wire()
	return d, err
}

// openDraft returns a draft that is ready to edit, having read the receipt.
func (in Installer) openDraft(client Client) (*Draft, error) {
	d, err := in.newDraft(client)
	if err != nil {
		return nil, err
	}
	if d.saved, err = readFile(receiptPath(in.StateDir, client.Name())); err != nil {
		return nil, err
	}
	installed, err := in.Commands(client)
	if err != nil {
		return nil, err
	}
	source := d.saved
	if !source.exists && installed.Hook != nil {
		// The state folder has changed, and the hooks still name the old one.
		if source, err = readFile(receiptPath(installed.Hook[hookStateArg], client.Name())); err != nil {
			return nil, err
		}
	}
	if err := d.receipt.load(source); err != nil {
		return nil, err
	}
	if !slices.Contains(d.receipt.Places, d.at) {
		d.receipt.Places = append(d.receipt.Places, d.at)
		if installed.MCP != nil && d.profile.Grants != nil {
			// Wiring with no receipt, as when dotfiles come from another machine.
			d.receipt.record(d.profile.Grants.Path()).Granted = slices.Clone(in.Tools)
		}
	}
	return d, nil
}

// find returns the file at path, or nil if it has not been opened.
func (d *Draft) find(path string) *file {
	if i := slices.IndexFunc(d.files, func(f *file) bool { return f.original.path == path }); i >= 0 {
		return d.files[i]
	}
	return nil
}

// open returns the file at path, which parse fills on first use.
func (d *Draft) open(path string, parse func(*file) error) (*file, error) {
	if f := d.find(path); f != nil {
		return f, nil
	}
	original, err := d.read(path)
	if err != nil {
		return nil, err
	}
	f := &file{original: original}
	if err := parse(f); err != nil {
		return nil, InFile(path, err)
	}
	d.files = append(d.files, f)
	return f, nil
}

// JSON returns the top-level object of a JSON file, which need not exist.
func (d *Draft) JSON(path string) (*jsonedit.Node, error) {
	f, err := d.open(path, func(f *file) (err error) {
		f.json, err = jsonedit.Parse(f.body(), d.receipt.record(path).Empties)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.json.Root(), nil
}

// TOML returns a TOML file, which need not exist.
func (d *Draft) TOML(path string) (*tomledit.Doc, error) {
	f, err := d.open(path, func(f *file) (err error) {
		f.toml, err = tomledit.Parse(f.body(), tomledit.Marks{
			Begin: "# BEGIN huddle: `huddle init` wrote this, and `huddle uninit` removes it.",
			End:   "# END huddle",
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.toml, nil
}

// InFile adds the path of a file to an error in its syntax or shape. It returns nil for nil.
func InFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Invalid, "%s: %w", path, err)
}

// commands returns as much as can be read of what the client would run.
func (d *Draft) commands() (Commands, error) {
	hookArgv, hooksErr := d.profile.Hooks.Command(d)
	commands := Commands{Hook: hookArgv}
	argv, _, serverErr := d.profile.Server.Read(d)
	if d.isMCPCommand(argv) {
		commands.MCP = argv
	}
	if d.profile.Hooks.Path() == d.profile.Server.Path() {
		return commands, hooksErr
	}
	return commands, errors.Join(hooksErr, serverErr)
}
