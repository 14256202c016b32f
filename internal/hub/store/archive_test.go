package store_test

import (
	"bytes"
	"compress/gzip"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/hub/store/storetest"
	"huddle/internal/team/rules"
)

// FuzzRestore packs its input as a backup, so that it gets past gzip's checksum. What
// is refused must be called invalid, and a team that is restored must load.
func FuzzRestore(f *testing.F) {
	const manifest = `{"kind":"huddle-backup","format":3,"teams":["shop"]}` + "\n"
	f.Add(manifest + `{"team":{"name":"shop"}}
{"event":{"team":"shop","seq":1,"at":1,"kept":2,` +
		`"body":{"seq":1,"kind":"note","agent":"ann","id":"n1","text":"cents"}}}`)
	f.Add(manifest + `{"task":{"task":{"id":"a","caller":{"team":"shop"},"state":"working"},"last":1}}
{"task_events":{"team":"shop","task":"a","last":1,"body":[{}]}}`)
	f.Add(manifest + `{"token":{"name":"ann","team":"shop","hash":"AQ=="}} {"team":{"name":"shop","snapshot":"e30="}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		var file bytes.Buffer
		zw, _ := gzip.NewWriterLevel(&file, gzip.NoCompression)
		_, err := zw.Write([]byte(lines))
		check(t, err)
		check(t, zw.Close())
		if _, err := store.Inspect(bytes.NewReader(file.Bytes()), ""); err != nil {
			if fault.KindOf(err) != fault.Invalid {
				t.Fatalf("it is refused as %v: %v", fault.KindOf(err), err)
			}
			return
		}
		s := storetest.Open(t, newPath(t))
		r, err := s.PrepareRestore(t.Context(), bytes.NewReader(file.Bytes()), "", false)
		check(t, err)
		if s.Restore(t.Context(), r) != nil { // as for a row that comes twice
			return
		}
		for _, name := range r.Led() {
			_, _, err := s.Load(t.Context(), name, rules.Options{})
			check(t, err)
		}
	})
}
