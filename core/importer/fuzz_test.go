package importer

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// FuzzSource reads one text as settings, as Markdown, and as each kind of record.
func FuzzSource(f *testing.F) {
	for _, product := range Products() {
		archive, err := txtar.ParseFile("testdata/" + product.Name + ".txtar")
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			first, _, _ := strings.Cut(string(file.Data), "\n")
			f.Add(string(file.Data))
			f.Add(first)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, key := range keysIn(text) {
			if !strings.Contains(text, key) {
				t.Errorf("the key %q is not in the text", key)
			}
		}
		for _, chat := range ownersIn(text) {
			if strings.HasSuffix(chat, "*") {
				t.Errorf("%q makes everybody the owner", chat)
			}
		}
		r := new(run)
		if lines, _ := r.ownLines(text); len(lines) > strings.Count(text, "\n")+1 {
			t.Errorf("there are more lines than before: %q", lines)
		}
		var m record
		if json.Unmarshal([]byte(text), &m) == nil {
			r.whyNotMine(m.unwrap())
		}
		_ = json.Unmarshal([]byte(text), new(job))
	})
}
