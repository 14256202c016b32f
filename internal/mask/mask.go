// Package mask hides credentials in text. [Secrets] is the one rule, for what people
// and agents write as for the lines of files.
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
		f(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|(?:\s*[\w+/=]{16,})*)`,
			"PRIVATE KEY"),
		f(`()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b`, "AKIA", "ASIA"),
		f(`(?i)(aws_secret_access_key["']?\s*[=:]\s*["']?)[\w+/]{40}`, "_secret_", "_SECRET_"),
		f(`()\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_",
			"github_pat_"),
		f(`()\bglpat-[\w.-]{19,}[\w-]`, "glpat-"),
		f(`()\bsk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})`, "sk-"),
		f(`()\b(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}`, "k_live_", "k_test_", "whsec_"),
		f(`()\b(?:xox[abeprs]|xapp)-[\w-]{10,}`, "xox", "xapp-"),
		f(`(hooks\.slack\.com/services/)[\w/]{20,}`, "hooks.slack.com"),
		f(`()\b(?:AIza[\w-]{30,}|ya29\.[\w-]{20,})`, "AIza", "ya29."),
		f(`()\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{20,}\.[\w-]{20,})`, "npm_", "hf_", "pypi-",
			"SG."),
		f(`()\b(?:gsk_|xai-|dop_v1_|shpat_|lin_api_)[A-Za-z0-9]{30,}`, "gsk_", "xai-", "dop_v1_", "shpat_", "lin_api_"),
		f(`(AccountKey=)[\w+/]{40,}=*`, "AccountKey="),
		f(`(?i)(authorization["']?:\s*["']?basic )[\w+/]{8,}=*`, "asic "),
		f(`()\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`, "eyJ"),
		f(`()\bhuddle_[A-Z2-7]{26}\b`, "huddle_"),
		f(`(\b[Bb]earer )[\w.~+/-]{23,}[\w=]=*`, "earer "),
		f(`(\bcurl\b[^\n|;]*? (?:-u|--user)[ =]?["']?[\w.@+-]*:)[^\s"'$<{][^\s"']*`, "curl "),
		f(`(\b(?:mysql|mysqldump|mysqladmin|mariadb) (?:[^\n|;]*? )?-p["']?)[^\s"'$<{][^\s"']*`, "mysql", "mariadb "),
		f(`(\b(?:sshpass|docker login(?: [^\n|;]*?)?) -p ?["']?)[^\s"'$<{][^\s"']*`, "sshpass ", "docker login "),
		f(`(\b(?:IDENTIFIED BY|PASSWORD) ')[^\s'$<{%][^\n']*`, "IDENTIFIED BY '", "PASSWORD '"),
	}
})

// A password runs to the last @ before the host: people paste them unescaped.
var urlPassword = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+@`) })

// Secrets returns text with each credential replaced by [Mark]. It knows one by its
// format, or by the name that it is assigned to. Masking the result changes nothing.
func Secrets(text string) string {
	// A replacement can change how the text around it reads, so repeat until it is stable.
	for {
		masked := maskOnce(text)
		if masked == text {
			return text
		}
		text = masked
	}
}

// SecretText reports whether text holds anything that [Secrets] would mask.
func SecretText(text string) bool { return maskOnce(text) != text }

func maskOnce(text string) string { return maskKeyBodies(maskAssignments(maskFormats(text))) }

func maskFormats(text string) string {
	for _, f := range formats() {
		if containsAny(text, f.hints...) {
			text = f.pattern.ReplaceAllString(text, "${1}"+Mark)
		}
	}
	if strings.Contains(text, "://") && strings.Contains(text, "@") {
		text = urlPassword().ReplaceAllString(text, "${1}"+Mark+"@")
	}
	return text
}

// A redaction builds a copy of a text with some spans masked. They are given in order.
type redaction struct {
	text string
	out  strings.Builder
	done int // how much of text is in out
}

func (r *redaction) mask(start, end int) {
	r.out.WriteString(r.text[r.done:start])
	r.out.WriteString(Mark)
	r.done = end
}

func (r *redaction) result() string {
	if r.done == 0 {
		return r.text
	}
	return r.out.String() + r.text[r.done:]
}

// skip returns the index of the first byte of s, from i on, for which in is false.
func skip(s string, i int, in func(byte) bool) int {
	for i < len(s) && in(s[i]) {
		i++
	}
	return i
}

// count returns how many bytes of s are in a class.
func count(s string, in func(byte) bool) (n int) {
	for i := range len(s) {
		if in(s[i]) {
			n++
		}
	}
	return n
}

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
