package a2awire_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	legacy "github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
)

func randomPart(r *rand.Rand) bridge.Part {
	text := fmt.Sprintf(" <%c>\r\n\x00\"", rune(r.IntN(0xd000)))
	return []bridge.Part{
		{Text: text},
		{Bytes: append([]byte(text), 0xff), Name: text, MediaType: "image/png"},
		{URL: "https://example.com/?a&b", Name: text},
		{Data: json.RawMessage(`{"value":[1,null]}`)},
		{Data: json.RawMessage(`["no object"]`)},
	}[r.IntN(5)]
}

func TestPartsPassThroughVersion03Unchanged(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 10))
	for range 200 {
		want := randomPart(r)
		data, err := json.Marshal(a2awire.LegacyMessage(a2a.NewMessage(a2a.MessageRoleUser, a2awire.Part(want))))
		var sent legacy.Message
		if err != nil || json.Unmarshal(data, &sent) != nil {
			t.Fatalf("%+v was written as %s, with %v", want, data, err)
		}
		event, err := a2awire.ReadLegacyEvent(&sent)
		if err != nil {
			t.Fatal(err)
		}
		for reader, part := range map[string]*a2a.Part{
			"Huddle": event.(*a2a.Message).Parts[0], "the SDK": a2av0.ToV1Part(sent.Parts[0]),
		} {
			if diff := cmp.Diff(want, a2awire.ReadPart(part)); diff != "" {
				t.Fatalf("as %s reads %s (-want +got):\n%s", reader, data, diff)
			}
		}
	}
}
