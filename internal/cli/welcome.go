package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"huddle/internal/cli/setup"
	"huddle/internal/config"
	"huddle/internal/daemon"
	"huddle/internal/server/api"
)

// tokenVariable is how a printed config refers to the token for the tools.
const tokenVariable = "HUDDLE_MCP_TOKEN"

// A clientConfig is an MCP client's config, in the shape that most of them share.
type clientConfig struct {
	Servers struct {
		Huddle serverEntry `json:"huddle"`
	} `json:"mcpServers"`
}

type serverEntry struct {
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Type    string   `json:"type,omitempty"`
	URL     string   `json:"url,omitempty"`
	Headers headers  `json:"headers,omitzero"`
}

type headers struct {
	Authorization string `json:"Authorization,omitempty"`
	Agent         string `json:"X-Huddle-Agent"`
	Team          string `json:"X-Huddle-Team"`
}

// printWelcome prints how to connect to a hub that has just started. It prints no token.
func (a *app) printWelcome(opts daemon.Options, info api.Info, teamName string) error {
	base := cmp.Or(info.URL, "https://YOUR-PROXY")
	binary, err := setup.Binary(opts.Home)
	if err != nil {
		return err
	}
	var stdio, http clientConfig
	stdio.Servers.Huddle = serverEntry{Command: binary, Args: []string{"mcp", "--home", string(opts.Home)}}
	http.Servers.Huddle = serverEntry{
		Type:    "http",
		URL:     base + "/mcp",
		Headers: headers{Agent: "alice", Team: teamName},
	}
	tokenFile := opts.Home.Path(config.MCPToken)
	tokenHelp := "No token is needed (--no-auth)."
	if !opts.NoAuth {
		http.Servers.Huddle.Headers.Authorization = "Bearer ${" + tokenVariable + "}"
		tokenHelp = "Start the client with this set:\n\n" + exportLine(tokenFile)
	}
	if a.json {
		return printJSON(a.out, struct {
			Addr      string       `json:"addr"`
			URL       string       `json:"url,omitempty"`
			Stdio     clientConfig `json:"stdio"`
			HTTP      clientConfig `json:"http"`
			TokenFile string       `json:"token_file"`
		}{info.Addr, info.URL, stdio, http, tokenFile})
	}
	if info.Exposed {
		_, err = fmt.Fprintf(a.out, `Huddle is ready at %s, listening on %s. Ctrl-C stops it.

Make each member a token, on this machine:

huddle token create NAME --team %s

The member then runs this in its clone, and pastes the token:

huddle join %[1]s

Or it gives any MCP client this, with %[5]s set to the token and a name for each agent:

%[4]s
`, base, info.Addr, teamName, indented(http), tokenVariable)
		return err
	}
	_, err = fmt.Fprintf(a.out, `Huddle is ready at %s. Ctrl-C stops it.

Paste this into any MCP client. It needs no secret, and finds its team and name by itself:

%s

Or use HTTP, with a name of its own for each agent:

%s

%s
`, base, indented(stdio), indented(http), tokenHelp)
	return err
}

func indented(c clientConfig) []byte {
	text, _ := json.MarshalIndent(c, "", "  ") // a config always encodes
	return text
}

func exportLine(file string) string {
	if runtime.GOOS == "windows" {
		return fmt.Sprintf("$env:%s = Get-Content '%s'", tokenVariable, strings.ReplaceAll(file, "'", "''"))
	}
	quoted, _ := syntax.Quote(file, syntax.LangBash) // it fails only on a NUL, which no path holds
	return fmt.Sprintf(`export %s="$(cat %s)"`, tokenVariable, quoted)
}
