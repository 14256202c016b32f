package enrol

// A TestCommand is the command that tests a repository. It is kept in the state folder, because running it
// runs agents' code outside their sandbox, and so no file of the repository may set it.
type TestCommand struct {
	Line string `json:"line"` // for the system's shell; empty if there is none

	// Path is the person's PATH when they set the command. The hub may have been started with another, in
	// which the tools are missing.
	Path string `json:"path,omitempty"`
}

// TestCommand returns the test command of the repository at commonDir, or the zero value.
func (l List) TestCommand(commonDir string) TestCommand {
	r, _ := l.Lookup(commonDir)
	return r.Test
}
