package peerkit

import "hash/crc32"

// A Digest is the length and checksum of the text that has been passed on. It lets text that a peer
// repeats be dropped, without holding that text.
type Digest struct {
	Len int    `json:"len"`
	Sum uint32 `json:"sum"`
}

// More adds text that continues the earlier text, and returns it.
func (d *Digest) More(text string) string {
	d.Len += len(text)
	d.Sum = crc32.Update(d.Sum, crc32.IEEETable, []byte(text))
	return text
}

// Whole takes the whole text so far, and returns what is new in it. That is all of it if the peer has
// started over, since nothing can be taken back.
func (d *Digest) Whole(text string) string {
	if len(text) < d.Len || crc32.ChecksumIEEE([]byte(text[:d.Len])) != d.Sum {
		*d = Digest{}
	}
	return d.More(text[d.Len:])
}
