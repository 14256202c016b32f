package merge

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"iter"
	"slices"
)

// A Fingerprint sums up a content, for telling whether another is an edited
// copy of it.
type Fingerprint struct {
	size   int
	chunks []chunk // sorted by hash
}

type chunk struct{ hash, size uint32 }

// maxChunk is the length at which a line is cut into several chunks.
const maxChunk = 64

// chunksOf yields content's lines, in pieces of at most maxChunk bytes, without the
// carriage returns of a text.
func chunksOf(content []byte) iter.Seq[chunk] {
	if crlf := []byte("\r\n"); !Binary(content) && bytes.Contains(content, crlf) {
		content = bytes.ReplaceAll(content, crlf, []byte("\n"))
	}
	return func(yield func(chunk) bool) {
		for line := range bytes.Lines(content) {
			for piece := range slices.Chunk(line, maxChunk) {
				if !yield(chunk{crc32.ChecksumIEEE(piece), uint32(len(piece))}) {
					return
				}
			}
		}
	}
}

// NewFingerprint returns the fingerprint of content: its chunks, without their order.
func NewFingerprint(content []byte) Fingerprint {
	chunks := slices.SortedFunc(chunksOf(content), func(a, b chunk) int { return cmp.Compare(a.hash, b.hash) })
	return Fingerprint{size: len(content), chunks: chunks}
}

// Bytes returns how much memory f takes.
func (f Fingerprint) Bytes() int { return 8 * cap(f.chunks) }

// Similarity returns the share of the larger content that is also in the other,
// from 0 to 1. It is the measure by which git finds renames.
func (f Fingerprint) Similarity(g Fingerprint) float64 {
	shared := 0
	for a, b := f.chunks, g.chunks; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0].hash < b[0].hash:
			a = a[1:]
		case a[0].hash > b[0].hash:
			b = b[1:]
		default:
			shared += int(a[0].size)
			a, b = a[1:], b[1:]
		}
	}
	return float64(shared) / float64(max(f.size, g.size, 1))
}

// A Digest can prove that a content is not similar to another. It takes about a byte for
// each line, so one can be kept for every file where a [Fingerprint] cannot.
type Digest struct {
	Size int // of the content

	filter []byte // a Bloom filter of the chunks, with one hash; nil if they are unknown
}

// NewDigest returns the digest of a content of the given size. If head is not all of the
// content, the digest goes by the size alone.
func NewDigest(head []byte, size int) Digest {
	d := Digest{Size: size}
	if len(head) < size {
		return d
	}
	d.filter = make([]byte, bytes.Count(head, []byte{'\n'})+len(head)/maxChunk+1)
	for c := range chunksOf(head) {
		index, mask := d.locate(c)
		d.filter[index] |= mask
	}
	return d
}

// locate returns where a chunk's bit is in the filter.
func (d Digest) locate(c chunk) (index uint64, mask byte) {
	return uint64(c.hash) * uint64(len(d.filter)) >> 32, 1 << (c.hash % 8)
}

// MayResemble reports false only if the [Fingerprint.Similarity] of the two contents is
// sure to be below a threshold.
func (d Digest) MayResemble(f Fingerprint, threshold float64) bool {
	needed := int(threshold * float64(max(f.size, d.Size)))
	if min(f.size, d.Size) < needed {
		return false
	}
	if d.filter == nil {
		return true
	}
	possible := f.size
	for _, c := range f.chunks {
		if index, mask := d.locate(c); d.filter[index]&mask == 0 {
			possible -= int(c.size)
		}
		if possible < needed {
			return false
		}
	}
	return true
}
