package land

import (
	"context"
	"os"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/repo"
)

// commitFiles returns a checkout's HEAD, and a commit on top of it with the files as git add --all would take
// them. That is HEAD itself if nothing differs. The checkout and its index stay as they are.
//
// Links to the same file in g's own checkout are left out. Agents share node_modules that way, and it is not work.
func (g *git) commitFiles(ctx context.Context, root string) (head, files commit, err error) {
	c, ok := repo.Find(root)
	if !ok {
		return head, files, fault.New(fault.NotFound, "%s is not a git checkout", root)
	}
	head, err = g.in(c.Root).resolve(ctx, "HEAD")
	if err != nil {
		return head, files, err
	}
	temp, index, err := g.in(c.Root).withTempIndex()
	if err != nil {
		return head, files, err
	}
	if err := c.CopyIndex(index); err != nil {
		return head, files, err
	}
	tree, err := temp.treeOfFiles(ctx, func(file string) bool {
		return temp.dir != g.dir && linksTo(temp.abs(file), g.abs(file))
	})
	if err != nil || tree == head.tree {
		return head, head, err
	}
	files, err = g.trialCommit(ctx, tree, head.id)
	return head, files, err
}

// linksTo reports whether link is a symbolic link that leads to file.
func linksTo(link, file string) bool {
	_, err := os.Readlink(link)
	return err == nil && repo.Resolve(link) == repo.Resolve(file)
}

// treeOfFiles adds the working tree's changes to the index, and returns that as a tree. It leaves out other
// repositories, and the files for which skip reports true.
func (g *git) treeOfFiles(ctx context.Context, skip func(file string) bool) (string, error) {
	files, err := g.list(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		isRepository := strings.HasSuffix(file, "/")
		return isRepository || skip(file)
	})
	if err := g.addFiles(ctx, files); err != nil {
		return "", err
	}
	return g.run(ctx, "write-tree")
}

// addFiles sets some paths of the index to what the working tree has there, which may be nothing.
func (g *git) addFiles(ctx context.Context, files []string) error {
	if len(files) == 0 {
		return nil
	}
	input := strings.Join(files, "\x00") + "\x00"
	_, err := g.feed(ctx, input, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}
