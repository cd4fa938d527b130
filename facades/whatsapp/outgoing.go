package whatsapp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"hone/core"
	"hone/core/tasks"
	"hone/data/search"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

const (
	maxButtons = 3
	maxTitle   = 20
	maxImage   = 5 << 20
)

func addressed(to core.Address, kind string, content params) params {
	p := params{"recipient_type": "individual", "type": kind, kind: content}
	if strings.Contains(to.Chat, ".") { // an id such as US.123, for want of a phone number
		p["recipient"] = to.Chat
	} else {
		p["to"] = "+" + to.Chat // without the sign, Meta may put the business's country code in front
	}
	return p
}

// Send posts a message. It has no link previewed, which would fetch an address that the model wrote.
func (n *Number) Send(ctx context.Context, to core.Address, post chat.Post) (string, error) {
	w, err := n.admit(ctx, to)
	if err != nil {
		return "", err
	} else if len(post.Buttons) == 0 {
		return n.send(ctx, to, w, "text", params{"body": markup(post.Text), "preview_url": false})
	}
	var buttons []params
	for _, b := range post.Buttons[:min(len(post.Buttons), maxButtons)] {
		buttons = append(buttons, params{"type": "reply", "reply": params{"id": b.Line, "title": search.Clip(b.Label, maxTitle)}})
	}
	return n.send(ctx, to, w, "interactive", params{"type": "button", "body": params{"text": markup(post.Text)}, "action": params{"buttons": buttons}})
}

// Pressed does nothing: a press is a message, which needs no answer.
func (*Number) Pressed(context.Context, string, string) error { return nil }

// SetButtons does nothing: a message cannot be changed, and the press shows in the chat.
func (*Number) SetButtons(context.Context, core.Address, string, []chat.Button) error { return nil }

// Typing marks the person's last message as read, which is how the status is shown, for 25 seconds.
func (n *Number) Typing(ctx context.Context, to core.Address) error {
	w, err := windowAt(n.Agent.DB.Store, to)
	if err == nil && n.isOpen(w) {
		_, err = n.post(ctx, params{"status": "read", "message_id": w.By, "typing_indicator": params{"type": "text"}})
	}
	return err
}

// Download asks for a file's address, which lasts five minutes, and reads it.
func (n *Number) Download(ctx context.Context, id string) ([]byte, error) {
	var found struct{ URL string }
	if err := n.request(ctx, chat.Request{Address: url.PathEscape(id)}, "", &found); err != nil {
		return nil, err
	}
	return chat.Fetch(ctx, n, found.URL, n.authorised())
}

// classify gives the kind of message and the media type for a file, or none if WhatsApp does not take it.
func classify(name string, content []byte) (kind, mediaType string) {
	const office = "application/vnd.openxmlformats-officedocument."
	known := map[string]string{
		".pdf": "application/pdf", ".doc": "application/msword", ".xls": "application/vnd.ms-excel", ".ppt": "application/vnd.ms-powerpoint",
		".docx": office + "wordprocessingml.document", ".xlsx": office + "spreadsheetml.sheet", ".pptx": office + "presentationml.presentation",
		".mp3": "audio/mpeg", ".m4a": "audio/mp4", ".aac": "audio/aac", ".ogg": "audio/ogg", ".mp4": "video/mp4",
	}[strings.ToLower(path.Ext(name))]
	switch sniffed := http.DetectContentType(content); {
	case strings.HasPrefix(known, "application/"):
		return "document", known
	case known != "":
		return path.Dir(known), known
	case (sniffed == "image/png" || sniffed == "image/jpeg") && len(content) <= maxImage:
		return "image", sniffed
	case utf8.Valid(content) && len(content) > 0:
		return "document", "text/plain"
	}
	return "", ""
}

// Upload stores a file with Meta, and sends it.
func (n *Number) Upload(ctx context.Context, to core.Address, name string, file io.Reader) error {
	content, err := io.ReadAll(file)
	kind, mediaType := classify(name, content)
	if err != nil || kind == "" {
		return tasks.Permanent(errors.New("WhatsApp takes only text, PDF and Office files, audio, MP4, and PNG or JPEG of up to 5 MB"))
	}
	w, err := n.admit(ctx, to)
	if err != nil {
		return err
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body) // which cannot fail, as the buffer cannot
	_, _ = form.WriteField("messaging_product", Name), form.WriteField("type", mediaType)
	part, _ := form.CreatePart(textproto.MIMEHeader{"Content-Type": {mediaType}, "Content-Disposition": {multipart.FileContentDisposition("file", "file")}})
	_, _ = part.Write(content)
	_ = form.Close()

	var stored struct{ ID string }
	if err := n.request(ctx, chat.Request{Address: n.ID + "/media", Body: body.Bytes(), Time: chat.FileTime}, form.FormDataContentType(), &stored); err != nil {
		return err
	}
	media := params{"id": stored.ID}
	if kind == "document" {
		media["filename"] = name
	}
	_, err = n.send(ctx, to, w, kind, media)
	return err
}

// styled finds an address, or else a run that WhatsApp would style: between two marks, each at the edge of a word.
var styled = sync.OnceValue(func() *regexp.Regexp {
	var runs []string
	for _, mark := range []string{`\*`, `_`, `~`} {
		runs = append(runs, fmt.Sprintf("%s[^\\s`](?:[^`]*?[^\\s`])??%[1]s+", mark))
	}
	return regexp.MustCompile(`https?://\S+|(?:^|[^\pL\pN])(` + strings.Join(runs, "|") + `)(?:$|[^\pL\pN])`)
})

// markup writes text with WhatsApp's marks.
func markup(text rich.Text) string {
	return rich.Dialect{Bold: "*", Italic: "_", Struck: "~", Escape: escape, Code: code}.Write(text)
}

// escape shows as code what would lose its marks, such as __init__, for WhatsApp has no way to escape them.
func escape(line string) (escaped string) {
	for {
		at := styled().FindStringSubmatchIndex(line)
		switch {
		case at == nil:
			return escaped + line
		case at[2] < 0:
			escaped, line = escaped+line[:at[1]], line[at[1]:]
		default:
			escaped, line = escaped+line[:at[2]]+"`"+line[at[2]:at[3]]+"`", line[at[3]:]
		}
	}
}

func code(s rich.Span) string {
	if s.Style&rich.Block == 0 && !strings.Contains(s.Text, "`") {
		return "`" + s.Text + "`"
	} else if strings.HasSuffix(s.Text, "`") {
		s.Text += rich.Apart
	}
	return "```" + s.Text + "```"
}
