package repo

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Origin identifies the project that a repository is a clone of, however its URL is
// spelled. It is a host and a path, such as "github.com/acme/shop", or else the absolute
// path of a git folder on this machine.
type Origin string

// Origin returns where the remote "origin" leads. If that is another working clone on
// this machine, it returns that clone's origin. A repository with no such remote is its
// own origin.
func (c Checkout) Origin(ctx context.Context) Origin {
	var visited []string
	for !slices.Contains(visited, c.CommonDir) {
		visited = append(visited, c.CommonDir)
		out, err := Git(ctx, c.Root, "remote", "get-url", "origin")
		address := strings.TrimSpace(string(out))
		if err != nil || address == "" {
			return Origin(c.CommonDir)
		}
		host, path := splitAddress(address)
		if host != "" {
			return hostedOrigin(host, path)
		}
		path = c.remotePath(path)
		clone, ok := open(path)
		if !ok {
			// A bare repository stands for a server. It is not followed further, because
			// one that was made with git clone --bare names the starter as its origin.
			return Origin(path)
		}
		c = clone
	}
	// These clones name each other. All of them choose the same one.
	return Origin(slices.Min(visited[slices.Index(visited, c.CommonDir):]))
}

// splitAddress splits a remote's URL in any of the forms that git-clone(1) lists. The
// host is "" for a path on this machine.
func splitAddress(address string) (host, path string) {
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		// url.Parse is not used, since it refuses passwords that git accepts.
		authority, path, _ := strings.Cut(rest, "/")
		if scheme == "file" && filepath.VolumeName(path) == "" {
			return "", "/" + unescape(path)
		}
		return hostOf(authority), path
	}
	authority, path, ok := strings.Cut(address, ":")
	if !ok || strings.Contains(authority, "/") || filepath.VolumeName(address) != "" {
		return "", address
	}
	return hostOf(authority), path
}

// unescape undoes percent-encoding, if the path has it.
func unescape(path string) string {
	if plain, err := url.PathUnescape(path); err == nil {
		return plain
	}
	return path
}

// hostOf drops the user, the password and the port, which differ between protocols.
func hostOf(authority string) string {
	u := url.URL{Host: authority[strings.LastIndex(authority, "@")+1:]}
	return u.Hostname()
}

// hostedOrigin removes what differs between a server's URLs for one repository.
func hostedOrigin(host, path string) Origin {
	host = strings.ToLower(host)
	path = strings.ToLower(unescape(path))
	for _, prefix := range []string{"www.", "ssh.", "altssh."} {
		host = strings.TrimPrefix(host, prefix)
	}
	path = strings.TrimSuffix(strings.Trim(path, "/"), ".git")
	if host == "dev.azure.com" { // v3/ORG/PROJECT/NAME over SSH, and ORG/PROJECT/_git/NAME over HTTPS
		path = strings.Replace(strings.TrimPrefix(path, "v3/"), "/_git/", "/", 1)
	}
	return Origin(host + "/" + strings.Trim(path, "/"))
}

// remotePath returns the working tree or the bare repository that a remote's path names.
func (c Checkout) remotePath(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(withoutGitDir(c.CommonDir), path)
	}
	if _, err := os.Stat(path); err != nil { // git tries the suffix too
		path = strings.TrimSuffix(filepath.Clean(path), ".git") + ".git"
	}
	return withoutGitDir(Resolve(path))
}

// withoutGitDir returns the folder that holds a folder named .git, and any other as it is.
func withoutGitDir(path string) string {
	if filepath.Base(path) == ".git" {
		return filepath.Dir(path)
	}
	return path
}
