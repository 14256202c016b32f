package internal_test

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the list of linked modules")

// Every hook loads all that is linked, so a new module should be weighed. The committed
// list makes one show in review.
func TestLinkedModulesAreListed(t *testing.T) {
	const listFile = "../cmd/huddle/modules.txt"
	var linked []string
	for _, system := range []string{"linux", "darwin", "windows"} {
		const thirdParty = "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}"
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", thirdParty, "huddle/cmd/huddle")
		list.Env = append(os.Environ(), "GOOS="+system, "GOARCH=amd64", "CGO_ENABLED=0")
		out, err := list.Output()
		if err != nil {
			t.Fatalf("list the modules for %s: %v", system, err)
		}
		linked = append(linked, strings.Fields(string(out))...)
	}
	slices.Sort(linked)
	linked = slices.Compact(linked)
	if *update {
		if err := os.WriteFile(listFile, []byte(strings.Join(linked, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	listed, err := os.ReadFile(listFile)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Fields(string(listed)), linked); diff != "" {
		t.Errorf("if this is meant, run go test ./internal -update (-listed +linked):\n%s", diff)
	}
}
