package files

import (
	"bytes"
	"errors"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// maxLine is the most bytes that count as one line. A longer line counts as several,
// so that offsets can reach every part of a minified file.
const maxLine = 1000

var errBinary = errors.New("this is a binary file, not text, PDF or a PNG, JPEG, GIF or WebP image; a shell command may convert it")

// decode returns a file's text with its own line ends, and the encoding that turns it back.
func decode(raw []byte) (string, encoding.Encoding, error) {
	var enc encoding.Encoding
	switch {
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		enc = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		enc = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case binary(raw):
		return "", nil, errBinary
	case bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")):
		enc = unicode.UTF8BOM
	case utf8.Valid(raw) || mostlyUTF8(raw):
		return string(raw), encoding.Nop, nil
	default:
		enc = charmap.Windows1252 // what spreadsheets export
	}
	text, err := enc.NewDecoder().Bytes(raw)
	if err != nil || binary(text) {
		return "", nil, errBinary
	}
	return string(text), enc, nil
}

func binary(raw []byte) bool {
	head, controls := raw[:min(len(raw), 8<<10)], 0
	for _, b := range head {
		if b < ' ' && !strings.ContainsRune("\t\n\v\f\r\b\x1b", rune(b)) {
			controls++
		}
	}
	return bytes.IndexByte(head, 0) >= 0 || controls > 1+len(head)/20
}

// mostlyUTF8 tells UTF-8 with a few damaged bytes from an older encoding.
func mostlyUTF8(raw []byte) bool {
	balance := 0
	for _, r := range string(raw) {
		if r == utf8.RuneError {
			balance--
		} else if r >= utf8.RuneSelf {
			balance++
		}
	}
	return balance >= 0
}

// shown prepares text for the model. It is redacted whole, as half a secret on each of two pages would pass.
func (t target) shown(text string) string {
	return t.env.Secrets.Redact(strings.ToValidUTF8(unixLines(text), "\uFFFD"))
}

// lines yields valid UTF-8 as lines with their ends, numbered from 1.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			for line != "" {
				piece := clip(line, maxLine)
				if number++; !yield(number, piece) {
					return
				}
				line = line[len(piece):]
			}
		}
	}
}

// clip cuts text to at most limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 0; back < utf8.UTFMax-1 && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}

func countLines(text string) (total int) {
	for number := range lines(text) {
		total = number
	}
	return total
}
