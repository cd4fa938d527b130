// Package loose reads the almost-JSON that small models write. It imports no other Hone package.
package loose

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Object reads a JSON object as small models write it: with single quotes,
// bare keys, trailing commas, raw line breaks in strings, or without its last
// braces. A string that is cut short is never completed, as half a file or
// command would then pass for the whole.
func Object(text string) (map[string]any, error) {
	if text = strings.TrimSpace(text); text == "" {
		return map[string]any{}, nil
	}
	var inner string
	if json.Unmarshal([]byte(text), &inner) == nil { // encoded twice
		text = strings.TrimSpace(inner)
	}
	if !strings.HasPrefix(text, "{") {
		return nil, errors.New("it does not begin with {")
	}
	var object map[string]any
	text, ambiguous := mend(text)
	if ambiguous {
		return nil, errors.New(`a string has backslashes that are not escaped; write each as \\`)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // long ids must not pass through a float
	err := decoder.Decode(&object)
	if err == nil && strings.Trim(text[decoder.InputOffset():], "}] \n") != "" {
		return nil, errors.New("there is more after the object")
	}
	return object, err
}

// mend rewrites strings and keys as JSON's, drops trailing commas, and closes the brackets
// that are open after a whole value. It cannot know what a string such as "C:\data\new" means.
func mend(text string) (mended string, ambiguous bool) {
	var out, closers []byte
	var previous byte
	for i := 0; i < len(text); i++ {
		b := text[i]
		switch word := bare().FindString(text[i:min(len(text), i+80)]); {
		case b == '"' || b == '\'' && strings.IndexByte("{[,:", previous) >= 0:
			quoted, length, closed, mixed := readString(text[i:])
			out = append(out, quoted...)
			i += length - 1
			b = '"'
			ambiguous = ambiguous || mixed
			if !closed {
				return string(out), ambiguous
			}
		case word != "" && strings.IndexByte("{[,:", previous) >= 0:
			i, b = i+len(word)-1, 'a'
			if strings.HasPrefix(strings.TrimLeft(text[i+1:], " "), ":") && previous != ':' {
				word = `"` + word + `"`
			}
			out = append(out, cmp.Or(map[string]string{"True": "true", "False": "false", "None": "null"}[word], word)...)
		case b == '{' || b == '[':
			out, closers = append(out, b), append(closers, b+2) // in ASCII, each closer is two past its opener
		case len(closers) > 0 && b == closers[len(closers)-1]:
			out, closers = append(bytes.TrimRight(out, ", \t\r\n"), b), closers[:len(closers)-1]
		default:
			out = append(out, b)
		}
		if b > ' ' {
			previous = b
		}
	}
	if strings.IndexByte(`"}]`, previous) >= 0 {
		slices.Reverse(closers)
		out = append(out, closers...)
	}
	return string(out), ambiguous
}

var bare = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*`) })

// readString rewrites the string that text begins with. mixed says that it has both stray backslashes and escapes.
func readString(text string) (quoted []byte, length int, closed, mixed bool) {
	quoted = []byte{'"'}
	stray, control := false, false
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\' && i+1 < len(text):
			i++
			escaped := escape(text[i])
			quoted = append(quoted, escaped...)
			stray = stray || len(escaped) == 3
			control = control || strings.IndexByte("bfnrt", text[i]) >= 0
		case b == text[0]:
			return append(quoted, '"'), i + 1, true, stray && control
		case b < ' ' || b == '"':
			quoted = fmt.Appendf(quoted, `\u%04x`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	return quoted, len(text), false, false
}

// escape keeps a backslash that JSON has no meaning for, as in the pattern \d.
func escape(b byte) []byte {
	switch {
	case b == '\'':
		return []byte{b}
	case strings.IndexByte(`"\/bfnrtu`, b) >= 0:
		return []byte{'\\', b}
	default:
		return []byte{'\\', '\\', b}
	}
}
