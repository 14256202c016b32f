package child

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyLongRepeatsAreDropped(t *testing.T) {
	type line struct{ Before, Repeat, After string }
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var b strings.Builder
		for range []int{0, 5, longString / 3, 2 * longString}[random.IntN(4)] + random.IntN(9) {
			b.WriteString([]string{`"`, `\`, "\n", "é", "a", "\x01"}[random.IntN(6)])
		}
		return b.String()
	}
	var input bytes.Buffer
	var want, got []line
	for range 40 {
		l := line{text(), text(), text()}
		if err := json.NewEncoder(&input).Encode(l); err != nil {
			t.Fatal(err)
		}
		if quoted, _ := json.Marshal(l.Repeat); len(quoted)-2 >= longString {
			l.Repeat = ""
		}
		want = append(want, l)
	}
	input.Truncate(input.Len() - 1) // the last line need not end

	err := readLines(bufio.NewReaderSize(&input, longString), func(data []byte) {
		var l line
		if err := json.Unmarshal(data, &l); err != nil {
			t.Error(err)
		}
		got = append(got, l)
	}, func(before []byte) bool { return bytes.HasSuffix(before, []byte(`"Repeat":`)) })
	if !errors.Is(err, io.EOF) || !cmp.Equal(want, got) {
		t.Errorf("got %v, and the same lines: %t", err, cmp.Equal(want, got))
	}
}
