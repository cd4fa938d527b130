// Package pdftext turns a PDF into plain text. The library finds and unpacks the
// objects; text is placed here, as the library's own extraction knows no widths of
// composite fonts, no forms and no inline images. A damaged file can hang or crash the
// library, so call this in a process that may be lost. It imports no Hone package.
package pdftext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ledongthuc/pdf"
)

// The reasons why a PDF gives no text.
var (
	ErrDamaged   = errors.New("this PDF is damaged, or in a form that Hone cannot read")
	ErrEncrypted = errors.New("this PDF is encrypted; ask the owner for a copy without a password")
	ErrScanned   = errors.New("this PDF has no text, and is probably a scan; it needs OCR, or its pages as images")
	ErrUnmapped  = errors.New("this PDF's fonts do not say which letters they draw; it needs OCR, or its pages as images")
)

const (
	maxText   = 16 << 20
	maxStream = 64 << 20
	maxDepth  = 32 // of the page tree and of forms, which may name themselves
)

// document is a PDF on its way out. Pages are written as they are read, so a crash keeps the earlier ones.
type document struct {
	out     io.Writer
	fonts   map[string]*font
	pages   int
	written int
	held    strings.Builder // notes on pages without text, until a page has some
	why     error           // the best reason for there being no text
}

// Write writes the text of a PDF, with a heading for each page if there are several.
func Write(out io.Writer, raw []byte) (err error) {
	damaged := ErrDamaged
	if bytes.Contains(raw, []byte("/Encrypt")) {
		damaged = ErrEncrypted
	}
	defer func() {
		if recover() != nil { // the library reports bad input by panicking
			err = damaged
		}
	}()
	raw = tidy(raw)
	reader, err := pdf.NewReader(bytes.NewReader(raw), int64(len(raw)))
	if err != nil {
		return damaged
	}
	d := &document{out: out, fonts: map[string]*font{}, why: ErrScanned}
	if err := d.walk(reader.Trailer().Key("Root").Key("Pages"), pdf.Value{}, 0, reader.NumPage() > 1); err != nil {
		return err
	}
	switch {
	case d.written > 0:
		_, err = io.WriteString(out, d.held.String())
		return err
	case d.pages == 0 || errors.Is(d.why, ErrDamaged):
		return damaged
	}
	return d.why
}

// tidy removes what viewers accept and the library does not: bytes around the file, and version 2.
func tidy(raw []byte) []byte {
	raw = bytes.Clone(raw[max(bytes.Index(raw, []byte("%PDF-")), 0):])
	if end := bytes.LastIndex(raw, []byte("%%EOF")); end > 0 {
		raw = raw[:end+len("%%EOF")]
	}
	copy(raw, "%PDF-1.7\n")
	return raw
}

func (d *document) walk(node, resources pdf.Value, depth int, headed bool) error {
	if own := node.Key("Resources"); !own.IsNull() {
		resources = own
	}
	kids := node.Key("Kids")
	switch {
	case depth > maxDepth || d.written+d.held.Len() > maxText:
		return ErrDamaged
	case node.IsNull():
		return nil
	case kids.IsNull():
		return d.page(node, resources, headed)
	}
	for i := range kids.Len() {
		if err := d.walk(kids.Index(i), resources, depth+1, headed); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) page(node, resources pdf.Value, headed bool) error {
	d.pages++
	if headed {
		fmt.Fprintf(&d.held, "[Page %d]\n", d.pages)
	}
	text, err := d.pageText(node, resources)
	switch {
	case err != nil:
		d.why = err
		d.held.WriteString("[This page could not be read.]\n")
		return nil
	case text == "":
		d.held.WriteString("[No text: blank or scanned.]\n")
		return nil
	}
	n, err := io.WriteString(d.out, d.held.String()+text+"\n")
	d.written += n
	d.held.Reset()
	return err
}

func (d *document) pageText(node, resources pdf.Value) (text string, err error) {
	defer func() {
		if recover() != nil {
			err = ErrDamaged
		}
	}()
	p := &painter{fonts: d.fonts, state: state{ctm: identity(), scale: 1}}
	content, err := streamOf(node.Key("Contents"))
	if err != nil {
		return "", ErrDamaged
	}
	if err := p.run(content, resources, 0); err != nil {
		return "", ErrDamaged
	}
	text = p.sheet.String()
	if 2*strings.Count(text, unknown) > len([]rune(strings.Join(strings.Fields(text), ""))) {
		return "", ErrUnmapped
	}
	return text, nil
}

// streamOf unpacks a stream, or several in a row.
func streamOf(value pdf.Value) ([]byte, error) {
	if value.Kind() == pdf.Stream {
		content, err := io.ReadAll(io.LimitReader(value.Reader(), maxStream))
		if len(content) > 0 {
			return content, nil // viewers also show a stream with a wrong length or checksum
		}
		return nil, err
	}
	var all []byte
	for i := 0; i < value.Len() && len(all) < maxStream; i++ {
		if part := value.Index(i); part.Kind() == pdf.Stream {
			content, err := streamOf(part)
			if err != nil {
				return nil, err
			}
			all = append(append(all, content...), '\n')
		}
	}
	return all, nil
}
