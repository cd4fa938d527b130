package discord

import (
	"regexp"
	"strings"
	"sync"

	"hone/facades/chat/rich"
)

// special finds an address, or else what Discord would read as a mark, a mention, a list, a heading or an emoji's name.
var special = sync.OnceValue(func() *regexp.Regexp {
	const piece = `[^\s<>()*~]|~\w|\([^\s<>()*~]*\)` // of an address, which must not hold the end of a style
	return regexp.MustCompile(`https?://(?:` + piece + `)*(?:[^\s<>()*~.,:;!?"'\]]|~\w|\([^\s<>()*~]*\))` +
		"|[\\\\*_~`|<\\[@]" + `|^[#>+-]|^\d+[.)]|:[\w+-]+:`)
})

// markup writes text in Discord's Markdown.
func markup(text rich.Text) string {
	return rich.Dialect{Bold: "**", Italic: "*", Struck: "~~", Escape: escape, Code: code}.Write(text)
}

// escape puts an address in angle brackets, as a backslash would become part of it.
func escape(line string) string {
	return special().ReplaceAllStringFunc(line, func(found string) (escaped string) {
		if strings.HasPrefix(found, "http") {
			return "<" + found + ">"
		}
		for _, r := range found {
			if strings.ContainsRune("\\*_~`|<[@#>+-.):", r) {
				escaped += `\`
			}
			escaped += string(r)
		}
		return escaped
	})
}

func code(s rich.Span) string {
	switch {
	case s.Style&rich.Block != 0:
		return "```" + s.Language + "\n" + s.Text + "\n```"
	case strings.Contains(s.Text, "`"):
		return "`` " + strings.ReplaceAll(s.Text, "``", "`"+rich.Apart+"`") + " ``"
	}
	return "`" + s.Text + "`"
}
