package hook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// CallDigest stands in for the id of a call of one of Huddle's tools, in a client that gives none.
// The hook and the MCP server get the same digest, however each was sent the arguments.
func CallDigest(tool string, arguments json.RawMessage) string {
	members := Arguments[map[string]any](arguments)
	if len(members) == 0 {
		members = nil
	}
	sum := sha256.Sum256(JSONLine(members)) // The keys are encoded in order.
	return fmt.Sprintf("%s:%x", tool, sum[:8])
}
