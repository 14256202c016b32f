package checkout

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// minMarked is the fewest files for which a copy of the index costs less than
// hashing them.
const minMarked = 200

// speedUpIndex writes a temporary copy of c's index that spares git status from
// hashing files that cannot have changed, and returns its path, or "" if there
// is too little to gain or the index is in a form that is not understood.
//
// Git compares times in whole seconds, so it distrusts every file that was
// written in the same second as the index: in a new worktree, most of them. It
// would hash them once and save the result, but the index is not ours to write,
// so each read would hash them again and take six times as long. The index
// does record nanoseconds. The copy marks as assume-unchanged the files that are
// clean by those, and leaves all else to git.
func speedUpIndex(c repo.Checkout, cfg config) string {
	source, err := os.Open(filepath.Join(c.GitDir, "index"))
	if err != nil {
		return ""
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return ""
	}
	h := cfg.newHash()
	index := make([]byte, info.Size())
	if _, err := io.ReadFull(source, index); err != nil {
		return ""
	}
	if markClean(index, h.Size(), c.Root, info.ModTime()) < minMarked {
		return ""
	}
	body := index[:len(index)-h.Size()]
	h.Write(body)

	private, err := os.CreateTemp("", "huddle-index-")
	if err != nil {
		return ""
	}
	_, err = private.Write(h.Sum(body))
	// With the original's time, git goes on distrusting the files left unmarked.
	if errors.Join(err, private.Close(), os.Chtimes(private.Name(), time.Time{}, info.ModTime())) != nil {
		os.Remove(private.Name())
		return ""
	}
	return private.Name()
}

// The layout of versions 2 and 3 of the index, from gitformat-index(5).
const (
	indexVersion2   = "DIRC\x00\x00\x00\x02" // the signature and version that start the header
	indexVersion3   = "DIRC\x00\x00\x00\x03"
	indexHeaderSize = 12
	entryMtime      = 8 // offsets in an entry
	entryMode       = 24
	entrySize       = 36
	entryHash       = 40

	flagAssumeUnchanged = 0x8000
	flagExtended        = 0x4000
	flagStage           = 0x3000
)

// markClean marks the entries of an index, written at the given time, that git
// distrusts needlessly. It returns how many, or 0 if the index cannot be parsed.
func markClean(index []byte, hashSize int, root string, written time.Time) (marked int) {
	supported := bytes.HasPrefix(index, []byte(indexVersion2)) || bytes.HasPrefix(index, []byte(indexVersion3))
	if !supported || len(index) < indexHeaderSize {
		return 0
	}
	flagsAt := entryHash + hashSize
	rest := index[indexHeaderSize:]
	for range binary.BigEndian.Uint32(index[8:]) {
		if len(rest) < flagsAt+4+hashSize {
			return 0
		}
		flags := binary.BigEndian.Uint16(rest[flagsAt:])
		nameAt := flagsAt + 2
		if flags&flagExtended != 0 {
			nameAt += 2
		}
		name, _, _ := bytes.Cut(rest[nameAt:], []byte{0})
		size := (nameAt + len(name) + 8) &^ 7 // padded with one to eight NULs
		if size > len(rest) {
			return 0
		}
		if flags&(flagExtended|flagStage) == 0 && isRacilyClean(rest, root, name, written) {
			binary.BigEndian.PutUint16(rest[flagsAt:], flags|flagAssumeUnchanged)
			marked++
		}
		rest = rest[size:]
	}
	return marked
}

// isRacilyClean reports whether git would hash an entry's file only because it was written in the
// same second as the index, although its size, mode and exact time match the entry.
func isRacilyClean(entry []byte, root string, name []byte, written time.Time) bool {
	field := func(offset int) uint32 { return binary.BigEndian.Uint32(entry[offset:]) }
	mtime := time.Unix(int64(field(entryMtime)), int64(field(entryMtime+4)))
	mode := conflict.Mode(field(entryMode))
	if mtime.Unix() != written.Unix() || mtime.Nanosecond() == 0 || !mtime.Before(written) {
		return false
	}
	info, err := os.Lstat(root + "/" + string(name))
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	sameMode := mode == config{}.mode(info.Mode(), 0)
	return sameMode && info.ModTime().Equal(mtime) && info.Size() == int64(field(entrySize))
}
