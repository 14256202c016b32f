package config

// A Peer is a [peers.NAME] table: an agent that the bridge can call. Under the
// name of one that is found on PATH, it needs only what differs.
type Peer struct {
	Kind        string `toml:"kind"` // its protocol
	Description string `toml:"description"`
	Disabled    bool   `toml:"disabled"`

	// Offer lets members call it: by team, their names or "all".
	Offer map[string][]string `toml:"offer"`

	Command []string `toml:"command"`
	Env     []string `toml:"env"`  // NAME, or NAME=value
	Dirs    []string `toml:"dirs"` // open to remote callers

	URL       string `toml:"url"`
	TokenEnv  string `toml:"token_env"`
	TokenFile string `toml:"token_file"`

	// These are for a peer that stands for one of a playbook's agents.
	Playbook string `toml:"playbook"` // its folder
	Agent    string `toml:"agent"`    // "" means the peer's name
	Sync     bool   `toml:"sync"`

	Model     string   `toml:"model"`
	ReadOnly  bool     `toml:"read_only"`
	AsksFirst bool     `toml:"asks_first"`
	Allow     []string `toml:"allow"`
	Deny      []string `toml:"deny"`
	Limit     int      `toml:"limit"`
	Timeout   Duration `toml:"timeout"`
}
