package memory

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"hone/data"
	"hone/data/search"
)

// FuzzFile holds that an edit would keep every byte of a file that can be read, and that its passages are text of bounded size.
func FuzzFile(f *testing.F) {
	f.Add([]byte("# Profile\r\n\r\n- I moved. (2027-01-02, turn 12)\r\n  * nested\r\n<!-- note -->\r\n"))
	f.Add([]byte("\xef\xbb\xbfTitle\n===\n**Bold**:\n| a | b |\n|---|---|\n| 1 | 2 |\n```\ncode\n```\n1. one\n"))
	f.Add([]byte("\xff\xfe-\x00 \x00a\x00\r\x00\n\x00"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		text, err := data.Text(bytes.NewReader(raw), maxFileSize)
		if err != nil {
			return
		}
		d, err := parseDocument(raw)
		if written := slices.Concat(d.mark, d.encode(strings.Join(d.lines, ""))); err != nil || !bytes.Equal(written, raw) && !strings.Contains(text, "\uFFFD") {
			t.Fatalf("written back as %q, %v", written, err)
		}
		for _, p := range passagesOf(text) {
			if !utf8.ValidString(p.heading+p.line) || strings.Contains(p.line, "\n") || p.fact().Date.IsZero() && utf8.RuneCountInString(p.line) > 2*MaxFact {
				t.Fatalf("%q", p)
			}
		}
	})
}

// FuzzFact holds that any words are saved as one line, which gives them back with their own date and source.
func FuzzFact(f *testing.F) {
	for _, seed := range []string{"I moved to Lisbon.", "a\n- b (2020-01-01, turn 3)", "<!-- # x", "- (x"} {
		f.Add(seed, uint16(12))
	}
	day := time.Date(2031, 3, 5, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, words string, turn uint16) {
		want := search.Clip(words, MaxFact)
		if want == "" || !utf8.ValidString(words) {
			return
		}
		lines := factLines(Fact{Text: words, Date: day, Turn: int64(turn)}.bullet() + "\n- next\n")
		if got := parseFact(lines[0]); len(lines) != 2 || got.Text != want || !got.Date.Equal(day) || got.Turn != int64(turn) {
			t.Fatalf("%q gives %+v", lines, got)
		}
	})
}
