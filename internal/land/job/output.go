package job

import (
	"bytes"
	"slices"
	"sync"

	"huddle/internal/land/scratch"
	"huddle/internal/shorten"
)

// keptBytes is how much of the end of an [Output] is kept.
const keptBytes = 64 << 10

// An Output is the end of what a command prints, which can be read while the command runs. The zero value is
// ready to use, and it is safe for concurrent use.
type Output struct {
	mu   sync.Mutex
	tail shorten.Tail
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail.Size = keptBytes
	return o.tail.Write(data)
}

// String returns the output with its secrets masked. It gives only whole lines, since half of a credential
// would not be masked.
func (o *Output) String() string {
	o.mu.Lock()
	kept, cut := slices.Clone(o.tail.Kept), o.tail.Cut
	o.mu.Unlock()
	var heading string
	if cut {
		heading = "[The earlier output is not kept.]\n"
		_, kept, _ = bytes.Cut(kept, []byte("\n"))
	}
	kept = kept[:bytes.LastIndexByte(kept, '\n')+1]
	return heading + scratch.PlainText(string(kept))
}
