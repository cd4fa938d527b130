package emailtest

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// Mail is one that was submitted, as its recipient would see it.
type Mail struct {
	*mail.Header
	At                   time.Time
	To                   []string // of the envelope
	Text, FileName, File string
}

// Judge has each mail that is submitted from now on refused with what verdict returns, unless that is nil.
func (p *Provider) Judge(verdict func(Mail) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.verdict = verdict
}

// Refusal is an SMTP reply for Judge.
func Refusal(code int) error { return &smtp.SMTPError{Code: code, Message: "not now, or not this"} }

// Submitted returns the mail that was accepted, and all that was tried.
func (p *Provider) Submitted() (accepted, tried []Mail) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.accepted), slices.Clone(p.tried)
}

func (p *Provider) smtp(secure *tls.Config) *smtp.Server {
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		return &session{Provider: p, admitted: c.Hostname() == AuthServID}, nil // the provider's own MTA has asked for the login
	}))
	server.AllowInsecureAuth, server.TLSConfig, server.MaxLineLength, server.ErrorLog = true, secure, 1000, log.New(io.Discard, "", 0)
	server.EnableSMTPUTF8 = true
	return server
}

type session struct {
	*Provider
	admitted bool
	to       []string
}

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }
func (s *session) Reset()                   { s.to = nil }
func (s *session) Logout() error            { return nil }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, login, password string) error {
		if s.admitted = login == Address && password == Password; !s.admitted {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(from string, options *smtp.MailOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.down:
		return Refusal(421)
	case !s.admitted || from != Address:
		return smtp.ErrAuthRequired
	case options.UTF8: // as if the next server lacked it
		return Refusal(553)
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	m, err := parse(raw)
	if err != nil {
		return &smtp.SMTPError{Code: 554, Message: err.Error()}
	}
	s.mu.Lock()
	m.To, m.At = s.to, time.Now()
	verdict := s.verdict
	s.tried = append(s.tried, m)
	s.mu.Unlock()
	if verdict != nil {
		err = verdict(m)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.accepted = append(s.accepted, m)
	}
	return err
}

func parse(raw []byte) (m Mail, err error) {
	if slices.ContainsFunc(raw, func(b byte) bool { return b > 127 }) || bytes.Count(raw, []byte("\n")) != bytes.Count(raw, []byte("\r\n")) {
		return m, errors.New("not 7-bit text with CRLF")
	}
	parts, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil {
		return m, err
	}
	for m.Header = &parts.Header; ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return m, nil
		} else if err != nil {
			return m, err
		}
		body, err := io.ReadAll(part.Body)
		if err != nil {
			return m, err
		}
		if file, attached := part.Header.(*mail.AttachmentHeader); attached {
			m.FileName, _ = file.Filename() // a test finds it missing
			m.File = string(body)
		} else {
			m.Text = strings.TrimSuffix(strings.ReplaceAll(string(body), "\r\n", "\n"), "\n")
		}
	}
}
