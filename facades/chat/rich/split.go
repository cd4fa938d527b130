package rich

import (
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// Limit is what one message of a messenger holds.
type Limit struct {
	Length int // in UTF-16 units, with or without markup
	Marks  int // styles and links
	// Written, if the messenger counts markup too, gives a text as it is sent.
	Written func(Text) string
}

// Length counts UTF-16 units, as messengers do.
func Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// Split cuts a text into messages: between paragraphs if it can, else between
// lines, words or characters. It drops only a part that would be blank.
func Split(t Text, limit Limit) (parts []Text) {
	for len(t) > 0 {
		part, rest := t.cut(limit)
		for less := limit; less.Length > 1 && limit.Written != nil; part, rest = t.cut(less) {
			written := Length(limit.Written(part))
			if written <= limit.Length {
				break
			}
			less.Length = min(less.Length-1, Length(part.String())*limit.Length/written)
		}
		if t = rest; strings.TrimSpace(part.String()) != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// cut takes one message off the start of a text.
func (t Text) cut(limit Limit) (part, rest Text) {
	fitting, whole := t.fit(limit)
	if whole {
		return t, nil
	}
	end, i := breakIn(fitting), 0
	for ; end > 0 && end >= len(t[i].Text); i++ {
		end -= len(t[i].Text)
	}
	if end == 0 {
		return t[:i:i], t[i:]
	}
	part, rest = slices.Clone(t[:i+1]), slices.Clone(t[i:])
	part[i].Text, rest[0].Text = t[i].Text[:end], t[i].Text[end:]
	return part, rest
}

// fit returns the longest start of the text that is within the limit, and never nothing.
func (t Text) fit(limit Limit) (fitting string, whole bool) {
	var text strings.Builder
	for _, s := range t {
		limit.Length -= Length(Span{Link: s.Link}.address())
		for style := s.Style; style != 0; style &= style - 1 {
			limit.Marks--
		}
		if s.Link != "" {
			limit.Marks--
		}
		for _, r := range s.Text {
			if limit.Length -= utf16.RuneLen(r); (limit.Length < 0 || limit.Marks < 0) && text.Len() > 0 {
				return text.String(), false
			}
			text.WriteRune(r)
		}
	}
	return text.String(), true
}

// breakIn chooses where to end a text that goes on. No part is left less than half full.
func breakIn(text string) int {
	for _, gap := range []string{"\n\n", "\n", " "} {
		if i := strings.LastIndex(text, gap); i >= len(text)/2 {
			return i + len(gap)
		}
	}
	last := 0 // the last character may be the start of a longer one, such as a flag or a family
	for characters := graphemes.FromString(text); characters.Next(); {
		last = characters.Start()
	}
	if last < len(text)/2 || last == 0 {
		return len(text)
	}
	return last
}
