package peerkit

import "hash/crc32"

// Digest stands for the text that has been passed on, without holding it, so that a
// peer which repeats itself is heard once.
type Digest struct {
	Len int    `json:"len"`
	Sum uint32 `json:"sum"`
}

// More notes text that continues what was said, and returns it.
func (s *Digest) More(text string) string {
	s.Len += len(text)
	s.Sum = crc32.Update(s.Sum, crc32.IEEETable, []byte(text))
	return text
}

// Whole notes the whole text so far, and returns what is new in it. That is all of
// it if the peer has started over, since nothing can be taken back.
func (s *Digest) Whole(text string) string {
	if len(text) < s.Len || crc32.ChecksumIEEE([]byte(text[:s.Len])) != s.Sum {
		*s = Digest{}
	}
	return s.More(text[s.Len:])
}
