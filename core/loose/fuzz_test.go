package loose

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// FuzzObject holds that sound JSON is read as it is, and that a string that is cut short is never completed.
func FuzzObject(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -2e5, true, null, {"b": "c\n\\d \u00e9"}]}`, `{a: 'b', c: None,}`, `"{\"a\": 1}"`, `{"path": "C:\data", "x": [`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Object(text)
		var want map[string]any
		strict := json.NewDecoder(strings.NewReader(text))
		if strict.UseNumber(); json.Valid([]byte(text)) && strict.Decode(&want) == nil && want != nil && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		quoted, _ := json.Marshal(text)
		if got, err := Object(`{"a": ` + string(quoted[:len(quoted)-1])); err == nil {
			t.Fatalf("a cut string gave %v", got)
		}
	})
}
