package snapshot

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"huddle/internal/conflict"
)

const (
	objectsDir = "objects"
	// blockSize is the least that a file takes on most disks.
	blockSize = 4096

	blobType = "blob"
	treeType = "tree"
)

// compressors saves making a compressor, which takes a megabyte, for each object.
var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
	return w
}}

func objectHeader(objectType string, content []byte) []byte {
	return fmt.Appendf(nil, "%s %d\x00", objectType, len(content))
}

// hashObject returns the ID that git gives to an object in a SHA-1 repository.
func hashObject(objectType string, content []byte) conflict.ID {
	h := sha1.New()
	h.Write(objectHeader(objectType, content))
	h.Write(content)
	return conflict.ID(hex.EncodeToString(h.Sum(nil)))
}

func validID(id conflict.ID) bool {
	raw, err := hex.DecodeString(string(id))
	return err == nil && len(raw) == sha1.Size
}

func (s *Store) objectPath(id conflict.ID) string {
	return filepath.Join(s.dir, objectsDir, string(id[:2]), string(id[2:]))
}

// diskSize returns about how much of the disk an object takes, or 0 if the store lacks it. An empty
// file, as a power cut can leave, counts as lacking.
func (s *Store) diskSize(id conflict.ID) int64 {
	info, err := os.Stat(s.objectPath(id))
	if err != nil {
		return 0
	}
	return roundToBlocks(info.Size())
}

func roundToBlocks(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// put stores a loose object, as gitformat-loose(5) describes, unless the store has it.
func (s *Store) put(objectType string, content []byte) (conflict.ID, error) {
	id := hashObject(objectType, content)
	if s.diskSize(id) > 0 {
		return id, nil
	}
	var compressed bytes.Buffer
	w, _ := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(&compressed)
	_, _ = w.Write(objectHeader(objectType, content)) // a Buffer cannot fail
	_, _ = w.Write(content)
	_ = w.Close()
	s.written.Add(roundToBlocks(int64(compressed.Len())))
	return id, writeObjectFile(s.objectPath(id), compressed.Bytes())
}

// writeObjectFile makes a file appear whole. Like git, it does not wait for the disk, which would take
// minutes for thousands of files.
func writeObjectFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	tmp, err := os.CreateTemp(dir, "tmp_obj_")
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(dir, 0o700); err == nil {
			tmp, err = os.CreateTemp(dir, "tmp_obj_")
		}
	}
	if err != nil {
		return err
	}
	_, err = tmp.Write(data)
	if err = errors.Join(err, tmp.Close()); err == nil {
		err = os.Rename(tmp.Name(), path)
	}
	if err != nil {
		os.Remove(tmp.Name())
	}
	return err
}

// get returns an object's content, having checked it against its ID.
func (s *Store) get(objectType string, id conflict.ID) ([]byte, error) {
	compressed, err := os.ReadFile(s.objectPath(id))
	if err != nil {
		return nil, fmt.Errorf("read a saved file: %w", err)
	}
	var object []byte
	r, err := zlib.NewReader(bytes.NewReader(compressed))
	if err == nil {
		object, err = io.ReadAll(r)
	}
	_, content, _ := bytes.Cut(object, []byte{0})
	if err != nil || hashObject(objectType, content) != id {
		return nil, fmt.Errorf("%s is damaged", s.objectPath(id))
	}
	return content, nil
}
