// Package mask hides well-known credentials in text.
package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a credential was.
const Mark = "[masked]"

// A format is one family of credentials.
type format struct {
	hints   []string // the pattern runs only on text that holds one of these
	pattern *regexp.Regexp
}

// In each pattern, what group 1 matches is kept and the rest is masked.
var formats = sync.OnceValue(func() []format {
	f := func(pattern string, hints ...string) format { return format{hints, regexp.MustCompile(pattern)} }
	return []format{
		f(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|(?:\s*[\w+/=]{16,})*)`, "PRIVATE KEY"),
		f(`()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`, "AKIA", "ASIA"),
		f(`(?i)(aws_secret_access_key["']?\s*[=:]\s*["']?)[\w+/]{40}`, "_secret_", "_SECRET_"),
		f(`()\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
		f(`()\bglpat-[\w.-]{19,}[\w-]`, "glpat-"),
		f(`()\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})`, "sk-"),
		f(`()\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}`, "k_live_", "k_test_", "whsec_"),
		f(`()\b(?:xox[abeprs]|xapp)-[\w-]{10,}`, "xox", "xapp-"),
		f(`(hooks\.slack\.com/services/)[\w/]{20,}`, "hooks.slack.com"),
		f(`()\b(?:AIza[\w-]{30,}|ya29\.[\w-]{20,})`, "AIza", "ya29."),
		f(`()\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{20,}\.[\w-]{20,})`, "npm_", "hf_", "pypi-", "SG."),
		f(`()\b(?:gsk_|xai-|dop_v1_|shpat_|lin_api_)[A-Za-z0-9]{30,}`, "gsk_", "xai-", "dop_v1_", "shpat_", "lin_api_"),
		f(`(AccountKey=)[\w+/]{40,}=*`, "AccountKey="),
		f(`(?i)(authorization["']?:\s*["']?basic )[\w+/]{8,}=*`, "asic "),
		f(`()\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`, "eyJ"),
		f(`()\bhuddle_[A-Z2-7]{26}\b`, "huddle_"),
		f(`(\b[Bb]earer )[\w.~+/-]{23,}[\w=]=*`, "earer "),
	}
})

// A password runs to the last @ before the host: people paste them unescaped.
var urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+@`) })

// Secrets returns text with each credential that it recognises replaced by
// [Mark].
func Secrets(text string) string {
	for _, f := range formats() {
		if containsAny(text, f.hints...) {
			text = f.pattern.ReplaceAllString(text, "${1}"+Mark)
		}
	}
	if strings.Contains(text, "://") {
		text = urlPassword().ReplaceAllString(text, "${1}"+Mark+"@")
	}
	return text
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
