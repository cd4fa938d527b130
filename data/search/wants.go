package search

import (
	"slices"
	"strings"
)

// Wish says what a message's words ask of tools.
type Wish struct {
	Files, Change, Run, Web bool
}

// Tools reports whether the message names anything that only a tool can reach.
func (w Wish) Tools() bool { return w.Files || w.Run || w.Web }

// Wants reads the user's own sentences, so that pasted material asks for nothing, and a skill's guidelines.
func Wants(message, guidelines string) Wish {
	own, _ := split(message)
	text := strings.Join(append(own, guidelines), " ")
	words := Words(text)
	named := slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		name, ending, _ := strings.Cut(strings.TrimRight(word, ".,;:!?)\"'`"), ".")
		return len(name) > 0 && len(ending) > 1 && ending == strings.ToLower(ending) && ending[0] >= 'a' && !strings.Contains(word, "@") || strings.HasPrefix(word, "~/")
	})
	opening, places := lead(words), words
	if Join(opening).Opens("file a|file an|file my|file the|file this") { // "file a complaint" names no file
		places = opening[1:]
	}
	return Wish{
		Files:  named || has(places, place),
		Change: has(words, changes),
		Run:    has(words, runs) || Join(opening[:min(len(opening), 3)]).Has("run|delete|move|rename"),
		Web:    has(words, online) || strings.Contains(text, "://") || Join(words).Has("com|org"),
	}
}
