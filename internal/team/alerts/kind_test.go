package alerts_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/state"
)

// declaredKinds returns the values of the AlertKind constants in package team.
func declaredKinds(t *testing.T) (kinds []team.AlertKind) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "../alert_detail.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok {
			continue
		}
		if typ, ok := spec.Type.(*ast.Ident); ok && typ.Name == "AlertKind" {
			name, err := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			if err != nil {
				t.Fatal(err)
			}
			kinds = append(kinds, team.AlertKind(name))
		}
	}
	return kinds
}

func TestTheTableHasEveryDeclaredKindOnce(t *testing.T) {
	declared := slices.Sorted(slices.Values(declaredKinds(t)))
	listed := slices.Sorted(slices.Values(alerts.Names(nil)))
	if !slices.Equal(declared, listed) {
		t.Errorf("package team declares %v, and the table lists %v", declared, listed)
	}
}

// The compiler checks that a kind has every method. This checks that they say something, even of an alert
// that has lost its detail, as a forgotten one has.
func TestEveryKindIsComplete(t *testing.T) {
	for _, name := range append(alerts.Names(nil), "unheard-of") {
		al := &team.Alert{Kind: name, With: []team.Name{"bob"}, Target: "a.go"}
		kind := alerts.Of(name)
		for part, text := range map[string]string{
			"Outdated": kind.Outdated(al),
			"Headline": kind.Headline(al),
			"LogVerb":  kind.LogVerb(al),
			"Reason":   kind.Reason(al).Rule,
		} {
			if text == "" {
				t.Errorf("%s: %s is empty", name, part)
			}
		}
		wakes := kind.Interrupts(state.New(state.Options{}), al) == alerts.StartsTurn
		if sent := alerts.IsAddressed(name) || name == team.Unlanded; wakes && !sent {
			t.Errorf("%s would start a turn, though nobody has sent it", name)
		}
		raised := team.Event{Seq: 1, Kind: team.Raised, Agent: "alice", Alert: al}
		line := eventlog.Describe(eventlog.Redacted(raised, raised.Seq))
		if !alerts.Conveys(al) && !strings.Contains(line, "["+string(name)+"]") {
			t.Errorf("%s: the log says %q", name, line)
		}
	}
}

func TestEveryDetailBelongsToAKindAndIsStored(t *testing.T) {
	var stored []reflect.Type
	for _, name := range alerts.Names(nil) {
		var al team.Alert
		if err := json.Unmarshal([]byte(`{"kind":"`+name+`"}`), &al); err != nil {
			t.Fatal(err)
		}
		stored = append(stored, reflect.TypeOf(al.Detail))
	}
	var fields []reflect.StructField
	for field := range reflect.TypeFor[team.AlertJSON]().Fields() {
		if !field.Anonymous {
			fields = append(fields, field)
			continue
		}
		fields = slices.AppendSeq(fields, field.Type.Fields())
		if !slices.Contains(stored, field.Type) {
			t.Errorf("no kind is read with the detail %s", field.Name)
		}
	}
	seen := make(map[string]bool)
	for _, field := range fields {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// A waiting alert is stored with four more fields.
		if seen[key] || slices.Contains([]string{"", "agent", "seq", "at", "again"}, key) {
			t.Errorf("the field %s needs a JSON name of its own, not %q", field.Name, key)
		}
		seen[key] = true
	}
}
