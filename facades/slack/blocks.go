package slack

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"hone/data/search"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// element is a node of Block Kit. Text goes as rich text, in which no word is markup, so none can mention anybody.
type element struct {
	Type     string          `json:"type"`
	Text     any             `json:"text,omitempty"` // of a button, an element
	URL      string          `json:"url,omitempty"`
	Style    map[string]bool `json:"style,omitempty"`
	ID       string          `json:"action_id,omitempty"`
	Value    string          `json:"value,omitempty"`
	Elements []element       `json:"elements,omitempty"`
}

func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

func encode(value any) string {
	text, _ := json.Marshal(value) // it holds nothing that JSON cannot
	return string(text)
}

func sectionOf(s rich.Span) string {
	switch {
	case s.Style&rich.Block != 0:
		return "rich_text_preformatted"
	case s.Style&rich.Quote != 0:
		return "rich_text_quote"
	}
	return "rich_text_section"
}

// richText makes a section of each run of prose, code or quotation. Slack puts the line breaks between them.
func richText(text rich.Text) element {
	block := element{Type: "rich_text"}
	for len(text) > 0 {
		section, n := element{Type: sectionOf(text[0])}, 1
		for n < len(text) && sectionOf(text[n]) == section.Type {
			n++
		}
		for i, s := range text[:n] {
			if i == 0 && s.Style&rich.Block == 0 {
				s.Text = strings.TrimLeft(s.Text, "\n")
			}
			if i == n-1 {
				s.Text = strings.TrimRight(s.Text, "\n")
			}
			section.Elements = append(section.Elements, inline(s)...)
		}
		text = text[n:]
		if len(section.Elements) > 0 {
			block.Elements = append(block.Elements, section)
		}
	}
	return block
}

// inline writes a span. Slack makes no link of a bare address in rich text, so this does.
func inline(s rich.Span) (elements []element) {
	style := map[string]bool{}
	for name, bit := range map[string]rich.Style{"bold": rich.Bold, "italic": rich.Italic, "strike": rich.Struck, "code": rich.Code} {
		if s.Style&bit != 0 {
			style[name] = true
		}
	}
	add := func(text, link string) {
		if text != "" {
			elements = append(elements, element{Type: map[bool]string{true: "text", false: "link"}[link == ""], Text: text, URL: link, Style: style})
		}
	}
	for s.Link == "" && s.Style&(rich.Code|rich.Block) == 0 {
		before, address := findAddress(s.Text)
		if address == "" {
			break
		}
		add(before, "")
		add(address, address)
		s.Text = s.Text[len(before)+len(address):]
	}
	add(s.Text, s.Link)
	return elements
}

// findAddress returns the first web address in a text, without the punctuation of its sentence, and what comes before.
func findAddress(text string) (before, address string) {
	for i := range text {
		if !strings.HasPrefix(text[i:], "https://") && !strings.HasPrefix(text[i:], "http://") {
			continue
		}
		address = text[i:]
		if end := strings.IndexFunc(address, func(r rune) bool { return r <= ' ' || strings.ContainsRune("<>\"，。）", r) }); end >= 0 {
			address = address[:end]
		}
		trailing := ".,;:!?']"
		if !strings.Contains(address, "(") {
			trailing += ")"
		}
		if address = strings.TrimRight(address, trailing); !strings.HasSuffix(address, "//") {
			return text[:i], address
		}
	}
	return text, ""
}

func actions(buttons []chat.Button) element {
	block := element{Type: "actions"}
	for i, b := range buttons {
		block.Elements = append(block.Elements, element{
			Type: "button", ID: strconv.Itoa(i), Value: b.Line, Text: element{Type: "plain_text", Text: search.Clip(b.Label, 75)},
		})
	}
	return block
}

// textOf reads back the rich text of a message of Hone's.
func textOf(blocks []json.RawMessage) string {
	var lines []string
	for _, raw := range blocks {
		var block element
		if json.Unmarshal(raw, &block) != nil || block.Type != "rich_text" {
			continue
		}
		for _, section := range block.Elements {
			var line strings.Builder
			for _, e := range section.Elements {
				text, _ := e.Text.(string)
				line.WriteString(cmp.Or(text, e.URL))
			}
			lines = append(lines, line.String())
		}
	}
	return strings.Join(lines, "\n")
}
