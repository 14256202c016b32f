package main

import (
	"fmt"
	"slices"
	"strings"
)

// A workload is one kind of call, as the systems that it names take it.
type workload struct {
	name, about string
	overMCP     bool
	request     func(caller, n int) string // the body of a caller's nth request
	success     string                     // what the response holds if the call did its work
}

const message = "I am about to change the cart. Is that in your way?"

func workloads() []workload {
	return []workload{
		{"activity", "report_activity, at Huddle's /mcp or PACL's /mcp/", true, reportActivity, `alerts\":`},
		{"message", "send_message, at Huddle's /mcp", true, sendMessage, `"ok":true`},
		{"rest-claim", "claiming a file, at intermute's /api/reservations", false, claimFile, `"path_pattern"`},
		{"rest-message", "storing a message, at intermute's /api/messages", false, storeMessage, `"message_id"`},
		{"echo", "a streamed A2A 0.3 task, at Huddle's /a2a/echo or a2a-bridge's /a2a", false, echo, `"completed"`},
	}
}

func findWorkload(name string) (workload, bool) {
	all := workloads()
	if i := slices.IndexFunc(all, func(w workload) bool { return w.name == name }); i >= 0 {
		return all[i], true
	}
	return workload{}, false
}

func describeWorkloads() string {
	var text strings.Builder
	for _, w := range workloads() {
		fmt.Fprintf(&text, "\n  %-13s %s", w.name, w.about)
	}
	return text.String()
}

func agent(caller int) string { return fmt.Sprint("caller-", caller%callers) }

// file has each caller go round 200 files of its own.
func file(caller, n int) string { return fmt.Sprintf("load/%d/file%d.go", caller, n%200) }

func toolCall(n int, tool, arguments string) string {
	const format = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{%s}}}`
	return fmt.Sprintf(format, n+1, tool, arguments)
}

func reportActivity(caller, n int) string {
	arguments := fmt.Sprintf(`"agent_id":%q,"action":"edit","target":%q`, agent(caller), file(caller, n))
	return toolCall(n, "report_activity", arguments)
}

func sendMessage(caller, n int) string {
	return toolCall(n, "send_message", fmt.Sprintf(`"to":%q,"text":%q`, agent(caller+1), message))
}

// claimFile changes its agent after every ten claims, which is as many as intermute allows one.
func claimFile(caller, n int) string {
	const format = `{"agent_id":"%s-%d","project":"load","path_pattern":%q,"exclusive":false,"ttl_minutes":60}`
	return fmt.Sprintf(format, agent(caller), n/10, file(caller, n))
}

func storeMessage(caller, _ int) string {
	return fmt.Sprintf(`{"project":"load","from":%q,"to":[%q],"body":%q}`, agent(caller), agent(caller+1), message)
}

func echo(caller, n int) string {
	const format = `{"jsonrpc":"2.0","id":1,"method":"message/stream","params":{"message":` +
		`{"kind":"message","role":"user","messageId":"%d-%d","parts":[{"kind":"text","text":"ping"}]}}}`
	return fmt.Sprintf(format, caller, n)
}
