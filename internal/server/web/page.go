package web

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed page
var files embed.FS

// policy lets a page load and call only what its own origin serves, and run nothing
// inline. Trusted Types with no policy make every sink of markup throw.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " +
	"trusted-types 'none'"

// Protect gives responses the dashboard's content policy, and refuses a request that
// another site has had a browser make, unless it only fetches.
func Protect(h http.Handler) http.Handler {
	h = http.NewCrossOriginProtection().Handler(h)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		h.ServeHTTP(w, r)
	})
}

// Assets serves the page's files by their own paths, such as "/css/base.css". They
// hold nothing of any team.
func Assets() http.Handler {
	root, _ := fs.Sub(files, "page") // the name is valid
	serve := http.FileServerFS(root)
	return Protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Windows lets any program change what the system says of these, and a browser
		// refuses a module or a style sheet of another type.
		switch path.Ext(r.URL.Path) {
		case ".js":
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		case ".css":
			w.Header().Set("Content-Type", "text/css; charset=utf-8")
		}
		serve.ServeHTTP(w, r)
	}))
}

func page() http.Handler { return http.StripPrefix(strings.TrimSuffix(Path, "/"), Assets()) }
