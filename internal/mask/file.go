package mask

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Lines returns what may be shown of some lines of a file that goes by the given
// paths: nothing, if it looks like a secret.
func Lines(lines []string, paths ...string) []string {
	if len(lines) == 0 || slices.ContainsFunc(paths, SecretFile) {
		return nil
	}
	text := Secrets(strings.Join(lines, "\n"))
	text = keyBody().ReplaceAllStringFunc(text, func(run string) string {
		if strings.ToLower(run) == run || strings.ToUpper(run) == run || !strings.ContainsAny(run, "0123456789") {
			return run // a hash in hexadecimal, a rule or a long name
		}
		return Mark
	})
	return strings.Split(assignment().ReplaceAllString(text, "${1}"+Mark+"${2}"), "\n")
}

// SecretText reports whether a file's text holds a credential: one of a well-known
// format, or a quoted value that is given a name such as password.
func SecretText(text string) bool {
	if Secrets(text) != text {
		return true
	}
	hints := []string{"passw", "secret", "key", "token"} // the pattern is slow, and few lines need it
	for line := range strings.Lines(strings.ToLower(text)) {
		if containsAny(line, hints...) && assignment().MatchString(line) {
			return true
		}
	}
	return false
}

// A few lines of a file may hold a key's body without its header: full lines of
// base64, perhaps in string literals, and then a shorter one; or only that last one.
var keyBody = sync.OnceValue(func() *regexp.Regexp {
	const digit, lineBreak = `[A-Za-z0-9+/]`, `(?:\\r)?(?:\\n|["',+ \\]*\n)["',+\s]*`
	return regexp.MustCompile(`(?m)` + digit + `{60,}(?:` + lineBreak + digit + `{60,})*(?:` + lineBreak + digit + `{4,}=*(?:$|\\n|…)|=*)|^\s*` + digit + `{10,}=+$`)
})

// Source code gives away credentials of no known format by the names it gives them.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:password|passwd|secret|(?:api|access|auth|secret|private)[_-]?(?:key|token))["']?\s*(?::=|=>|[=:])\s*["'])[^\s"']{8,}(["'])`)
})

// SecretFile reports whether a slash-separated path looks like a file of
// credentials, whose lines must never be shown.
func SecretFile(file string) bool {
	file = "/" + strings.ToLower(file)
	name := strings.TrimSuffix(strings.TrimSuffix(path.Base(file), ".bak"), ".backup")
	switch path.Ext(name) {
	case ".example", ".sample", ".template", ".pub":
		return false
	case ".env", ".envrc", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfvars", ".tfstate",
		".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".kubeconfig", ".secret", ".secrets":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".xml", ".properties", ".conf":
		if containsAny(name, "secret", "credential", "password", "service-account", "service_account", "kubeconfig", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") ||
			containsAny(file, "/secrets/", "/.secrets/", "/.ssh/", "/.aws/", "/.kube/", "/.docker/config.json") {
			return true
		}
	}
	return containsAny("/"+name, "/.env.", "/.env-", "/.env_") && !containsAny(name, "example", "sample", "template") || name == ".dev.vars" || name == "token.txt"
}
