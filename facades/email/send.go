package email

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/smtp"
	"net/textproto"
	"path"
	"strings"
	"time"

	"github.com/emersion/go-message/mail"

	"hone/core"
	"hone/core/tasks"
	"hone/data/search"
	"hone/facades/chat"
)

// Send mails plain text, in which nothing can load an address that a model wrote.
func (m *Mailbox) Send(ctx context.Context, to core.Address, p chat.Post) (string, error) {
	text := p.Text.String()
	if n := len(p.Buttons); n > 0 && strings.HasSuffix(text, p.Buttons[n-1].Line) {
		text += "\n\nReply with one of these commands as your first line."
	}
	return m.mail(ctx, to, text, func(out io.Writer, header mail.Header) error {
		header.SetContentType("text/plain", map[string]string{"charset": "utf-8"})
		w, err := mail.CreateSingleInlineWriter(out, header)
		return fill(w, err, strings.NewReader(text+"\n"))
	})
}

// Upload mails a file.
func (m *Mailbox) Upload(ctx context.Context, to core.Address, name string, content io.Reader) error {
	_, err := m.mail(ctx, to, name, func(out io.Writer, header mail.Header) error {
		parts, err := mail.CreateWriter(out, header)
		if err != nil {
			return err
		}
		var file mail.AttachmentHeader
		kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";")
		if kind == "" || strings.HasPrefix(kind, "message/") || strings.HasPrefix(kind, "multipart/") { // which may not be in base64
			kind = "application/octet-stream"
		}
		file.SetContentType(kind, nil)
		file.SetFilename(search.Clip(name, 100))
		w, err := parts.CreateAttachment(file)
		return errors.Join(fill(w, err, content), parts.Close())
	})
	return err
}

func fill(w io.WriteCloser, err error, content io.Reader) error {
	if err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	return errors.Join(err, w.Close())
}

// mail sends to the chat's address alone, whatever Reply-To and Cc have said, and returns the Message-ID.
// gist makes the subject where there is no mail to reply to.
func (m *Mailbox) mail(ctx context.Context, to core.Address, gist string, write func(io.Writer, mail.Header) error) (string, error) {
	if err := CheckAddress(to.Chat); err != nil {
		return "", tasks.Permanent(err)
	}
	thread, err := m.Agent.DB.MailThread(to.String())
	if err != nil {
		return "", err
	}
	var header mail.Header
	id := m.messageID(to, cmp.Or(chat.Attempted(ctx), rand.Text()))
	header.SetMessageID(id)
	header.SetDate(time.Now())
	header.SetAddressList("From", []*mail.Address{{Name: "Hone", Address: m.Address}})
	header.SetAddressList("To", []*mail.Address{{Address: to.Chat}})
	header.Set("X-Auto-Response-Suppress", "All") // Exchange's own
	header.Set("Auto-Submitted", "auto-generated")
	header.SetSubject(search.Clip(gist, 60))
	if n := len(thread.References); n > 0 {
		header.Set("Auto-Submitted", "auto-replied")
		header.SetMsgIDList("In-Reply-To", thread.References[n-1:])
		header.SetMsgIDList("References", thread.References)
		header.SetSubject("Re: " + cmp.Or(strings.TrimSpace(signs().reply.ReplaceAllString(thread.Subject, "")), "your mail"))
	}
	var raw bytes.Buffer
	if err := write(&raw, header); err != nil {
		return "", tasks.Permanent(err)
	}
	out, err := m.openOutbox(ctx)
	if err != nil { // even a 5xx here says nothing of this mail, which waits for the setting to be mended
		return "", err
	}
	defer out.quit()
	return id, out.submit(m.Address, to.Chat, &raw)
}

// outbox is a connection that may submit mail.
type outbox struct {
	*line
	client *smtp.Client
}

func (m *Mailbox) openOutbox(ctx context.Context) (*outbox, error) {
	l, err := dial(ctx, m.provider().smtp, "465")
	if err != nil {
		return nil, fmt.Errorf("the SMTP server: %w", err)
	}
	out := &outbox{line: l}
	if err := out.enter(cmp.Or(m.Login, m.Address), m.Password); err != nil {
		l.hangUp()
		return nil, fmt.Errorf("the SMTP server %s: %w", l.host, err)
	}
	return out, nil
}

func (o *outbox) enter(login, password string) (err error) {
	if o.client, err = smtp.NewClient(o.Conn, o.host); err != nil {
		return err
	}
	if err := o.client.Hello("localhost"); err != nil {
		return err
	}
	if o.security == startTLS {
		if err := o.client.StartTLS(o.tls()); err != nil {
			return fmt.Errorf("no TLS: %w", err)
		}
	}
	if asks, _ := o.client.Extension("AUTH"); !asks {
		return nil
	}
	if err = o.client.Auth(smtp.PlainAuth("", login, password, o.host)); isFinal(err) {
		return refusedLogin(err)
	}
	return err
}

func isFinal(err error) bool {
	reply, is := errors.AsType[*textproto.Error](err)
	return is && reply.Code >= 500
}

func (o *outbox) submit(from, to string, raw io.Reader) error {
	o.patience.Reset(mailTime)
	// Client.Mail asks for SMTPUTF8 wherever that is offered, and a later server that lacks it may then refuse the mail.
	err := o.client.Text.PrintfLine("MAIL FROM:<%s>", from)
	if err == nil {
		_, _, err = o.client.Text.ReadResponse(250)
	}
	if err == nil {
		err = o.client.Rcpt(to)
	}
	if err == nil {
		w, refused := o.client.Data()
		err = fill(w, refused, raw)
	}
	if err == nil {
		return nil
	} else if err = fmt.Errorf("the SMTP server %s did not take the mail: %w", o.host, err); isFinal(err) {
		return tasks.Permanent(err)
	}
	return err
}

// quit cannot fail in a way that matters, as the server has given its verdict.
func (o *outbox) quit() {
	o.patience.Reset(time.Second)
	_ = o.client.Quit()
	o.hangUp()
}
