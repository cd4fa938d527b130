package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"hone/core/tools"
	"hone/data/wording"
	"hone/llm"
)

const maxImage = 5 << 20 // hosted providers refuse more

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

func prepareRead(env tools.Env, args readArgs) (tools.Call, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return tools.Call{}, errors.New("offset and limit cannot be negative; the first line is 1")
	}
	t, err := find(env, args.Path, tools.Readable)
	if err != nil {
		return tools.Call{}, err
	}
	action := tools.Action{Effect: tools.Reads, Summary: "read " + t.label(), Detail: t.Path}
	return t.call(action, func(ctx context.Context, t target) (tools.Result, error) {
		raw, err := t.read()
		if err != nil {
			return tools.Result{}, err
		}
		if picture, ok := llm.AsImage(raw); ok {
			return image(t.name, picture)
		}
		text, err := TextOf(ctx, raw)
		if err != nil {
			return tools.Result{}, err
		}
		if text == "" {
			return tools.Result{Text: "The file is empty.", Own: true}, nil
		}
		text, err = t.page(t.shown(text), max(args.Offset, 1), args.Limit)
		return tools.Result{Text: text}, err
	}), nil
}

func image(name string, picture llm.Image) (tools.Result, error) {
	size := wording.Size(len(picture.Data))
	if len(picture.Data) > maxImage {
		return tools.Result{}, fmt.Errorf("the image's %s are over the limit of %s; a shell command may shrink it", size, wording.Size(maxImage))
	}
	return tools.Result{Text: fmt.Sprintf("%s is an image (%s, %s).", name, picture.Type, size), Images: []llm.Image{picture}}, nil
}

func isPDF(raw []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(raw, "\uFEFF \t\r\n"), []byte("%PDF-"))
}

// TextOf returns the text of a PDF or of a text file in any common encoding.
func TextOf(ctx context.Context, raw []byte) (string, error) {
	if isPDF(raw) {
		return PDFText(ctx, raw)
	}
	text, _, err := decode(raw)
	return text, err
}

// page returns lines without numbers, which a small model would copy into its edits.
func (t target) page(text string, first, limit int) (string, error) {
	var out strings.Builder
	last, total, full := first-1, 0, false
	for number, line := range lines(text) {
		total = number
		if number < first || full {
			continue
		}
		if full = !t.spend(line) && number > first || limit > 0 && number-first >= limit; !full {
			out.WriteString(line)
			last = number
		}
	}
	switch {
	case first > total:
		return "", fmt.Errorf("offset %d is past the end: it has %s", first, wording.Count(total, "line"))
	case first == 1 && last == total:
		return out.String(), nil
	case last == total:
		return fmt.Sprintf("%s\n[Lines %d-%d of %d. This is the end.]", out.String(), first, last, total), nil
	}
	cut := ""
	if !strings.HasSuffix(out.String(), "\n") {
		cut = " A long line counts as several, and this one goes on."
	}
	return fmt.Sprintf("%s\n[Lines %d-%d of %d.%s For more, call read_file with offset=%d.]", out.String(), first, last, total, cut, last+1), nil
}
