package email

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-message"
	"golang.org/x/net/html/charset"

	"hone/core"
)

const (
	maxDepth = 10
	maxParts = 200
	maxText  = 2 << 20 // of all the text or HTML in a mail
	// maxLogo is the size below which a picture within the text is taken for part of a signature.
	maxLogo = 16 << 10
)

// content is what a mail holds.
type content struct {
	text     string
	enclosed []string // attached mails, as text
	files    []core.Attachment
}

var errBroken = errors.New("its MIME structure is broken")

// reader walks the parts of a mail. Its errors are for the sender.
type reader struct {
	content
	markdown        func(html string) (string, error)
	parts, textSize int
}

func (m *Mailbox) read(ctx context.Context, raw []byte) (c content, err error) {
	r := &reader{markdown: func(html string) (string, error) { return m.Markdown(ctx, html) }}
	entity, err := message.Read(bytes.NewReader(raw))
	if err != nil && !message.IsUnknownCharset(err) { // which prose decodes
		return c, errBroken
	}
	r.text, err = r.walk(entity, 0, true)
	return r.content, err
}

// walk collects the files of a part, and returns its text if that is wanted.
func (r *reader) walk(e *message.Entity, depth int, wanted bool) (string, error) {
	if r.parts++; r.parts > maxParts || depth > maxDepth {
		return "", fmt.Errorf("it has over %d parts, or over %d within each other", maxParts, maxDepth)
	}
	kind, params, _ := e.Header.ContentType() // a faulty one comes back as it is written
	kind, _, _ = strings.Cut(strings.ToLower(kind), ";")
	disposition, named, _ := e.Header.ContentDisposition()
	name := decoded(cmp.Or(named["filename"], params["name"]))
	switch {
	case kind == "multipart/encrypted", strings.HasSuffix(kind, "pkcs7-mime"):
		return "", errors.New("it is encrypted, or wrapped by S/MIME")
	case strings.HasPrefix(kind, "multipart/"):
		return r.multipart(e.MultipartReader(), kind == "multipart/alternative", depth, wanted)
	case kind == "message/rfc822", kind == "message/global":
		return "", r.enclose(e.Body, depth)
	case strings.HasSuffix(kind, "-signature"):
		return "", nil
	}
	body, err := io.ReadAll(e.Body)
	switch {
	case err != nil:
		return "", errBroken
	case (kind == "text/plain" || kind == "text/html") && name == "" && !strings.HasPrefix(strings.ToLower(disposition), "attachment"):
		if !wanted {
			return "", nil
		}
		return r.prose(body, kind, params)
	case strings.HasPrefix(kind, "image/") && disposition != "attachment" && e.Header.Has("Content-Id") && len(body) < maxLogo:
	case strings.HasPrefix(kind, "text/") && name == "" && !wanted: // another form of the text
	default:
		if name == "" {
			extensions, _ := mime.ExtensionsByType(kind) // it can do without
			name = "attachment" + append(extensions, "")[0]
		}
		r.files = append(r.files, core.Attachment{Name: name, Data: body})
	}
	return "", nil
}

// multipart takes the first of alternatives that has text, which is the plainest. Apple's Mail puts attachments in a later one.
func (r *reader) multipart(parts message.MultipartReader, alternatives bool, depth int, wanted bool) (text string, err error) {
	if parts == nil {
		return "", errBroken
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return text, nil
		} else if err != nil && !message.IsUnknownCharset(err) {
			return "", errBroken
		}
		more, err := r.walk(part, depth+1, wanted && (!alternatives || text == ""))
		if err != nil {
			return "", err
		}
		text = join(text, more)
	}
}

func (r *reader) enclose(body io.Reader, depth int) error {
	e, err := message.Read(body)
	if err != nil && !message.IsUnknownCharset(err) {
		return errBroken
	}
	text, err := r.walk(e, depth+1, true)
	r.enclosed = append(r.enclosed, fmt.Sprintf("From: %s\nDate: %s\nSubject: %s\n\n%s",
		decoded(e.Header.Get("From")), decoded(e.Header.Get("Date")), decoded(e.Header.Get("Subject")), text))
	return err
}

// prose decodes a part that is text. Mail that claims ASCII or no charset is often UTF-8.
func (r *reader) prose(body []byte, kind string, params map[string]string) (text string, err error) {
	if r.textSize += len(body); r.textSize > maxText {
		return "", fmt.Errorf("its text is over %d MB", maxText>>20)
	}
	label := strings.ToLower(params["charset"])
	if (label == "" || label == "us-ascii") && utf8.Valid(body) {
		label = "utf-8"
	} else if known, _ := charset.Lookup(label); known == nil && label != "" {
		return "", fmt.Errorf("its charset %.40q is not one that I know", label)
	}
	encoding, _, _ := charset.DetermineEncoding(body, kind+"; charset="+cmp.Or(label, `""`))
	if body, err = encoding.NewDecoder().Bytes(body); err != nil {
		return "", errBroken
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x00", "").Replace(strings.ToValidUTF8(string(body), "\uFFFD"))
	if kind == "text/html" {
		if text, err = r.markdown(text); err != nil {
			return "", errors.New("its HTML cannot be read")
		}
	} else if strings.EqualFold(params["format"], "flowed") {
		text = unflow(text, strings.EqualFold(params["delsp"], "yes"))
	}
	return strings.ReplaceAll(text, "\u00a0", " "), nil
}

// unflow joins the lines that format=flowed has broken (RFC 3676).
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	flowing := -1 // the quote depth of a line that goes on
	for line := range strings.SplitSeq(text, "\n") {
		rest := strings.TrimLeft(line, ">")
		depth := len(line) - len(rest)
		rest = strings.TrimPrefix(rest, " ")
		if depth != flowing || rest == "-- " {
			if out.WriteString("\n" + line[:depth]); depth > 0 {
				out.WriteByte(' ')
			}
		}
		flowing = -1
		if strings.HasSuffix(rest, " ") && rest != "-- " {
			flowing = depth
			if deleteSpace {
				rest = rest[:len(rest)-1]
			}
		}
		out.WriteString(rest)
	}
	return out.String()[1:]
}
