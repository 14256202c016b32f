// Package checkout reads and watches working trees, and relies on git to say what has
// changed. It takes no git lock, writes nothing in a repository, and never reads a file
// that git ignores.
package checkout
