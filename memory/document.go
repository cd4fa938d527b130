package memory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"hone/data"
)

// document is a file as its owner saved it. Whatever an edit does not touch is written back byte for byte.
type document struct {
	mark     []byte // its byte-order mark
	encoding encoding.Encoding
	lines    []string // each with its own ending
	ending   string   // for new lines
}

func parseDocument(raw []byte) (document, error) {
	d := document{encoding: encoding.Nop, ending: "\n"}
	for mark, e := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": encoding.Nop, "\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		if bytes.HasPrefix(raw, []byte(mark)) {
			d.mark, d.encoding = []byte(mark), e
		}
	}
	text, err := d.encoding.NewDecoder().String(string(raw[len(d.mark):]))
	for text != "" {
		end := len(text)
		if at := strings.IndexAny(text, "\r\n"); at >= 0 {
			end = at + 1
			if strings.HasPrefix(text[at:], "\r\n") {
				end++
			}
			d.ending = text[at:end]
		}
		d.lines, text = append(d.lines, text[:end]), text[end:]
	}
	return d, err
}

func (d document) encode(text string) []byte {
	raw, _ := d.encoding.NewEncoder().Bytes([]byte(text)) // what is not UTF-8 becomes U+FFFD
	return raw
}

// locked runs a change to the files, one process at a time.
func (m *Memory) locked(ctx context.Context, change func() error) error {
	return m.db.Home.Locked(ctx, "memory", change)
}

// extend adds lines to a file, under a heading if the file is new. It appends in
// place, as an editor takes no lock and a line added by hand meanwhile must survive.
func (m *Memory) extend(name, heading, more string) error {
	text, err := m.Read(name)
	if err != nil {
		return err
	}
	raw, err := os.ReadFile(m.Path(name))
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	d, err := parseDocument(raw)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(text) == "":
		more = "# " + heading + "\n\n" + more
	case strings.HasPrefix(more, "#") && !strings.HasSuffix(text, "\n\n"):
		more = "\n" + more
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		more = "\n" + more
	}
	added := d.encode(strings.ReplaceAll(more, "\n", d.ending))
	if len(raw)+len(added) > maxFileSize { // or none of it could be read
		return fmt.Errorf("%s would be %w; move some of it to another file", m.Path(name), data.TooLarge(maxFileSize))
	} else if missing {
		return data.WriteFile(m.Path(name), added)
	}
	return appendTo(m.Path(name), added)
}

func appendTo(path string, more []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return data.Unwritable(path, err)
	}
	written, err := file.Write(more)
	if end, seekErr := file.Seek(0, io.SeekCurrent); err != nil && written > 0 && seekErr == nil {
		err = errors.Join(err, file.Truncate(end-int64(written))) // half a fact could say the opposite
	}
	return data.Unwritable(path, cmp.Or(err, file.Sync(), file.Close()))
}

// rewrite passes each line of a file to edit, without its ending, and keeps those for which
// that returns true. What is appended by hand meanwhile is carried over to the new file.
func (m *Memory) rewrite(name string, edit func(line string) (string, bool)) error {
	old, err := os.Open(m.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer old.Close()
	raw, err := io.ReadAll(old)
	if err != nil {
		return err
	}
	d, err := parseDocument(raw)
	var text strings.Builder
	for _, line := range d.lines {
		body := strings.TrimRight(line, "\r\n")
		if edited, keep := edit(body); keep {
			text.WriteString(edited + line[len(body):])
		}
	}
	if err != nil || text.String() == strings.Join(d.lines, "") {
		return err
	}
	if err := data.WriteFile(m.Path(name), append(d.mark, d.encode(text.String())...)); err != nil {
		return err
	}
	late, err := io.ReadAll(old)
	if len(late) == 0 {
		return err
	}
	return appendTo(m.Path(name), late)
}

// swap takes facts out of their files and puts others in, each in the place of one that leaves its file.
func (m *Memory) swap(out, in []Fact) error {
	successor, leaving := map[string]string{}, map[File]bool{}
	for _, fact := range out {
		successor[fact.ID], leaving[fact.File] = "", true
	}
next:
	for _, fact := range in { // first, so that a kill leaves too much and never too little
		for _, old := range out {
			if old.File == fact.File && successor[old.ID] == "" {
				successor[old.ID] = fact.Line
				continue next
			}
		}
		if err := m.extend(string(fact.File), fact.File.heading(), fact.Line+"\n"); err != nil {
			return err
		}
	}
	for file := range leaving {
		err := m.rewrite(string(file), func(line string) (string, bool) {
			next, leaves := successor[factIn(file, plainLine(line)).ID]
			if !leaves {
				return line, true
			}
			return line[:len(line)-len(strings.TrimLeft(line, " \t"))] + next, next != ""
		})
		if err != nil {
			return err
		}
	}
	return nil
}
