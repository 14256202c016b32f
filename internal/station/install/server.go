package install

import (
	"slices"

	"huddle/internal/station/hook"
	"huddle/internal/station/install/jsonedit"
)

// foreignServer reports whether the user has an MCP server of their own under
// Huddle's name. It is left as it is, and since it could be any program, is
// granted nothing.
func (d *Draft) foreignServer() (bool, error) {
	argv, ok, err := d.profile.Server.Read(d)
	return ok && !d.isMCPCommand(argv), err
}

// Regrant updates the record of what Huddle has allowed, for a file in which the user's grants
// look like ours. Given which tools the file has, it returns those to add and those to drop.
func (d *Draft) Regrant(path string, tools []string, has func(tool string) bool) (add, drop []string) {
	r := d.receipt.record(path)
	drop = slices.DeleteFunc(slices.Clone(r.Granted), func(tool string) bool { return slices.Contains(tools, tool) })
	add = slices.DeleteFunc(slices.Clone(tools), has)
	r.Granted = slices.DeleteFunc(slices.Clone(tools), func(tool string) bool {
		return !slices.Contains(add, tool) && !slices.Contains(r.Granted, tool)
	})
	return add, drop
}

// JSONServers is the path of a [ServerFile] with an "mcpServers" object.
type JSONServers string

const jsonServersKey = "mcpServers"

type jsonServer struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// Path implements [ServerFile].
func (f JSONServers) Path() string { return string(f) }

// Read implements [ServerFile].
func (f JSONServers) Read(d *Draft) ([]string, bool, error) {
	node, err := d.ServerEntry(f.Path(), jsonServersKey)
	server := jsonedit.As[jsonServer](node)
	return slices.Concat([]string{server.Command}, server.Args), node != nil, err
}

// Write implements [ServerFile].
func (f JSONServers) Write(d *Draft, argv []string) error {
	return d.SetServerEntry(f.Path(), jsonServersKey, jsonServer{Type: "stdio", Command: argv[0], Args: argv[1:]})
}

// Remove implements [ServerFile].
func (f JSONServers) Remove(d *Draft) error { return d.RemoveServerEntry(f.Path(), jsonServersKey) }

// ServerEntry returns the entry named [hook.Server] in the object under key in a JSON file, or nil.
func (d *Draft) ServerEntry(path, key string) (*jsonedit.Node, error) {
	root, err := d.JSON(path)
	return root.Get(key, hook.Server), err
}

// SetServerEntry gives the [Draft.ServerEntry] the fields of a struct, and keeps its others.
func (d *Draft) SetServerEntry(path, key string, fields any) error {
	root, err := d.JSON(path)
	if err != nil {
		return err
	}
	servers, err := root.Ensure(jsonedit.Object, key)
	if err != nil {
		return InFile(path, err)
	}
	if node := servers.Get(hook.Server); node != nil {
		node.Update(fields)
	} else {
		servers.Set(hook.Server, fields)
	}
	return nil
}

// RemoveServerEntry removes the [Draft.ServerEntry], if there is one.
func (d *Draft) RemoveServerEntry(path, key string) error {
	node, err := d.ServerEntry(path, key)
	if node != nil {
		node.Remove()
	}
	return err
}
