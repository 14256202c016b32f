package mask

import (
	"path"
	"slices"
	"strings"
)

// Lines returns what may be shown of some lines of a file that goes by the given
// paths: nothing if it looks like a secret, and otherwise what [Secrets] leaves.
func Lines(lines []string, paths ...string) []string {
	if len(lines) == 0 || slices.ContainsFunc(paths, SecretFile) {
		return nil
	}
	return strings.Split(Secrets(strings.Join(lines, "\n")), "\n")
}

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
		namesSecret := containsAny(name, "secret", "credential", "password", "service-account", "service_account",
			"kubeconfig", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
		inSecretFolder := containsAny(file, "/secrets/", "/.secrets/", "/.ssh/", "/.aws/", "/.kube/")
		if namesSecret || inSecretFolder || strings.Contains(file, "/.docker/config.json") {
			return true
		}
	}
	isEnvFile := containsAny("/"+name, "/.env.", "/.env-", "/.env_")
	isExample := containsAny(name, "example", "sample", "template")
	return isEnvFile && !isExample || name == ".dev.vars" || name == "token.txt"
}
