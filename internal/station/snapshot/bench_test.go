package snapshot

import (
	"fmt"
	"path/filepath"
	"testing"

	"huddle/internal/station/checkout"
)

// BenchmarkSaveOneEdit measures the snapshot that follows an edit, beside other changed files.
func BenchmarkSaveOneEdit(b *testing.B) {
	for _, changed := range []int{150, 1_500} {
		b.Run(fmt.Sprint(changed, " changed"), func(b *testing.B) {
			f := newFixture(b)
			for n := range changed {
				f.Write(filepath.Join(f.root, fmt.Sprintf("src/d%d/f%d", n/20, n)), fmt.Sprint(n))
			}
			const file = "src/d0/f0"
			req := Request{
				Changes: checkout.Changes{Head: f.save().Head, Dirty: []string{file}, Partial: true},
				Edited:  map[string]bool{file: true},
			}
			for n := 0; b.Loop(); n++ {
				f.Write(filepath.Join(f.root, file), fmt.Sprint("edit ", n))
				if _, err := f.recorder.Take(b.Context(), req); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
