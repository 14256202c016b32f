package repo

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file reads a checkout's own references, such as HEAD, from the format that git's
// Documentation/technical/reftable describes. Every hook needs the branch, and has no time
// to start git for it.

// The types of a reference's value.
const (
	refDeleted  = 0
	refObject   = 1
	refPeeled   = 2
	refSymbolic = 3
)

var errReftable = errors.New("malformed reftable")

// A tableRef is a reference's record in one table.
type tableRef struct {
	name   string
	kind   uint64
	target string // set if it is symbolic
}

// reftableRef returns the target of a reference in gitDir's reftable, which is "" unless it
// is symbolic, and whether the reference exists.
func reftableRef(gitDir, name string) (target string, exists bool) {
	const attempts = 3 // git may merge the tables after their list has been read
	for range attempts {
		ref, err := searchStack(filepath.Join(gitDir, "reftable"), name)
		if !errors.Is(err, fs.ErrNotExist) {
			return ref.target, err == nil && ref.kind != refDeleted
		}
	}
	return "", false
}

// searchStack returns the newest record of a reference. One that has none counts as deleted.
func searchStack(dir, name string) (tableRef, error) {
	list, _ := os.ReadFile(filepath.Join(dir, "tables.list")) // most repositories have none
	for _, table := range slices.Backward(strings.Fields(string(list))) {
		if ref, err := searchTable(filepath.Join(dir, table), name); ref.name == name || err != nil {
			return ref, err
		}
	}
	return tableRef{}, nil
}

// searchTable returns a table's first record whose name is not less than name, if it has one.
// It reads from the start, where the names in capitals are.
func searchTable(path, name string) (tableRef, error) {
	f, err := os.Open(path)
	if err != nil {
		return tableRef{}, err
	}
	defer f.Close()
	in := bufio.NewReader(f)
	headerSize, hashSize, err := readTableHeader(in)
	if err != nil {
		return tableRef{}, err
	}
	for skipped := headerSize; ; skipped = 0 { // the first block's length includes the header
		block, err := readRefBlock(in, skipped)
		if err != nil || block == nil {
			return tableRef{}, err
		}
		var ref tableRef
		for block.Len() > 0 {
			if ref, err = readRef(block, ref.name, hashSize); err != nil || ref.name >= name {
				return ref, err
			}
		}
	}
}

func readTableHeader(in *bufio.Reader) (headerSize, hashSize int, err error) {
	const v1HeaderSize, v2HeaderSize = 24, 28
	const sha1Size, sha256Size = 20, 32
	header, err := in.Peek(v2HeaderSize)
	switch {
	case err != nil:
		return 0, 0, errReftable
	case bytes.HasPrefix(header, []byte("REFT\x01")):
		headerSize = v1HeaderSize
		hashSize = sha1Size
	case bytes.HasPrefix(header, []byte("REFT\x02")) && bytes.HasSuffix(header, []byte("s256")):
		headerSize = v2HeaderSize
		hashSize = sha256Size
	case bytes.HasPrefix(header, []byte("REFT\x02")):
		headerSize = v2HeaderSize
		hashSize = sha1Size
	default:
		return 0, 0, errReftable
	}
	_, err = in.Discard(headerSize)
	return headerSize, hashSize, err
}

// readRefBlock returns the records of the next block, or nil if it holds no references.
// Skipped is how much of the block has been read already.
func readRefBlock(in *bufio.Reader, skipped int) (*bytes.Buffer, error) {
	const headerSize, countSize, restartSize = 4, 2, 3
	for next, _ := in.Peek(1); len(next) == 1 && next[0] == 0; next, _ = in.Peek(1) {
		_, _ = in.Discard(1) // padding; this cannot fail after Peek
	}
	var header [headerSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil || header[0] != 'r' {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(header[:])&0xffffff) - skipped - headerSize
	if size < countSize {
		return nil, errReftable
	}
	block := make([]byte, size)
	if _, err := io.ReadFull(in, block); err != nil {
		return nil, err
	}
	end := size - countSize - restartSize*int(binary.BigEndian.Uint16(block[size-countSize:]))
	if end < 0 {
		return nil, errReftable
	}
	return bytes.NewBuffer(block[:end]), nil
}

// readRef reads a record, whose name starts as the previous one does.
func readRef(block *bytes.Buffer, previous string, hashSize int) (tableRef, error) {
	shared := readVarint(block)
	suffixAndKind := readVarint(block)
	if shared > uint64(len(previous)) {
		return tableRef{}, errReftable
	}
	const kindBits = 3
	suffix := readString(block, suffixAndKind>>kindBits)
	ref := tableRef{name: previous[:shared] + suffix, kind: suffixAndKind & (1<<kindBits - 1)}
	readVarint(block) // when it was updated
	switch ref.kind {
	case refDeleted:
	case refObject:
		block.Next(hashSize)
	case refPeeled:
		block.Next(2 * hashSize)
	case refSymbolic:
		ref.target = readString(block, readVarint(block))
	default:
		return tableRef{}, errReftable
	}
	return ref, nil
}

func readString(block *bytes.Buffer, size uint64) string {
	return string(block.Next(int(min(size, uint64(block.Len())))))
}

// readVarint reads a number in git's offset encoding. It stops at the end of the block.
func readVarint(block *bytes.Buffer) (n uint64) {
	for {
		b, _ := block.ReadByte() // 0 at the end
		n |= uint64(b & 0x7f)
		if b&0x80 == 0 {
			return n
		}
		n = (n + 1) << 7
	}
}
