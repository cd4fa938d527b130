package rich

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzSplit holds that any Markdown becomes messages within the limit, none blank, with every character in its order.
func FuzzSplit(f *testing.F) {
	f.Add("# A\n\n**b _c_** [d](https://example.com) `e`\n\n> - f\n>   1. g\n\n```go\nh\n```\n|a|b|\n|-|-|\n|1|2|\n", uint8(0), false)
	f.Add(strings.Repeat("👩‍👩‍👧 <&> é", 30), uint8(7), true)
	f.Fuzz(func(t *testing.T, source string, room uint8, escaped bool) {
		limit, size := Limit{Length: 40 + int(room), Marks: 6}, Text.String
		if escaped {
			limit.Written = func(t Text) string { return strings.ReplaceAll(t.String(), "&", "&amp;") }
			size = limit.Written
		}
		letters := func(texts ...Text) (all string) {
			for _, text := range texts {
				for _, s := range text {
					all += s.Text
				}
			}
			return strings.Join(strings.Fields(all), "")
		}
		text := Markdown(source)
		for _, s := range text {
			if Length(size(Text{{Text: "&", Link: s.Link}})) > limit.Length { // no messenger's limit is below maxLink
				return
			}
		}
		parts := Split(text, limit)
		for _, part := range parts {
			if Length(size(part)) > limit.Length || !utf8.ValidString(part.String()) || strings.TrimSpace(part.String()) == "" {
				t.Fatalf("the part %q", part.String())
			}
		}
		if letters(parts...) != letters(text) {
			t.Fatalf("%q became %q", letters(text), letters(parts...))
		}
	})
}
