package checkout_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"huddle/internal/station/checkout"
)

func TestSinceIncludesEveryEarlierWrite(t *testing.T) {
	root := t.TempDir()
	w := checkout.NewWatcher(checkout.NewBudget(10))
	defer w.Close()
	if !w.Since(root).Rescan || !w.Watch(root, nil) || !w.Since(root).Rescan {
		t.Fatal("what happened before the watch began was taken to be known")
	}
	listed := 0
	for i := range 200 {
		name := fmt.Sprint("file", i)
		if err := os.WriteFile(filepath.Join(root, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		w.Take()
		switch a := w.Since(root); {
		case slices.Contains(a.Paths, name):
			listed++
		case !a.Rescan: // as it is when the machine stalls
			t.Fatalf("after writing %s, Since = %+v", name, a)
		}
	}
	if listed == 0 {
		t.Error("Since never listed a file")
	}
}
