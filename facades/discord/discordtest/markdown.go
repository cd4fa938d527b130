package discordtest

import (
	"regexp"
	"strings"
)

type rule struct {
	name      string // empty for what is only text
	pattern   *regexp.Regexp
	lineStart bool
	nests     bool
}

func at(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?s)\A(?:` + pattern + `)`) }

const inside = `((?:\\.|[^\\])+?)`

// Discord documents what its Markdown can do, and not its grammar. These rules take the
// first that fits at each place; the first group is what stays, and a second is left unread.
var rules = []rule{
	{pattern: at(`\\([^0-9A-Za-z\s])`)},
	{name: "block", pattern: at("```(?:[\\w+#.-]*\n)?\n*(.+?)\n*```")},
	{name: "code", pattern: at("`` ?(.+?) ?``")},
	{name: "code", pattern: at("`([^`]+)`")},
	{pattern: at(`<(https?://[^\s>]+)>`)},
	{pattern: at(`(https?://[^\s<]+[^<.,:;"')\]\s])`)},
	{name: "mention", pattern: at(`(<(?:@|#|/|t:|id:|a?:)[^>]+>|@everyone|@here)`)},
	{name: "emoji", pattern: at(`(:[\w+-]+:)(\W|\z)`)},
	{name: "link", pattern: at(`\[([^\]]+)\]\([^)]+\)`)},
	{name: "bold", pattern: at(`\*\*` + inside + `\*\*([^*]|\z)`), nests: true},
	{name: "underline", pattern: at(`__` + inside + `__`), nests: true},
	{name: "italic", pattern: at(`\*((?:\\.|\*\*|[^\\*])+?)\*([^*]|\z)`), nests: true},
	{name: "italic", pattern: at(`_` + inside + `_\b`), nests: true},
	{name: "struck", pattern: at(`~~` + inside + `~~`), nests: true},
	{name: "spoiler", pattern: at(`\|\|` + inside + `\|\|`), nests: true},
	{name: "quote", pattern: at(`(?:>>>|>) ()`), lineStart: true},
	{name: "heading", pattern: at(`(?:#{1,3}|-#) ()`), lineStart: true},
	{name: "list", pattern: at(` *(?:[-*]|\d+\.) ()`), lineStart: true},
}

// Render returns a message's content as people see it, and names the markup in it.
func Render(content string) (text string, marks []string) { return render(content, true) }

func render(content string, lineStart bool) (text string, marks []string) {
	var shown strings.Builder
next:
	for content != "" {
		for _, r := range rules {
			found := r.pattern.FindStringSubmatch(content)
			if found == nil || r.lineStart && !lineStart {
				continue
			}
			kept, within := found[1], []string(nil)
			if r.nests {
				kept, within = render(kept, false)
			}
			if shown.WriteString(kept); r.name != "" {
				marks = append(append(marks, r.name), within...)
			}
			content, lineStart = content[len(found[0])-len(strings.Join(found[2:], "")):], r.name == "quote"
			continue next
		}
		shown.WriteByte(content[0])
		content, lineStart = content[1:], content[0] == '\n'
	}
	return shown.String(), marks
}
