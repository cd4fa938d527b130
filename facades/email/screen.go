package email

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	netmail "net/mail"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-message/textproto"
	"golang.org/x/net/html/charset"

	"hone/data/search"
)

const (
	maxSubject    = 400
	maxReferences = 10
	maxID         = 250
)

// letter is what the header says of a mail.
type letter struct {
	stored
	from, name, subject string
	id                  string // may be empty
	written             time.Time
	// ancestors are the mails that it follows, with the first first and its parent last.
	ancestors []string
}

func readHeader(raw []byte) (mail.Header, error) {
	header, err := textproto.ReadHeader(bufio.NewReader(bytes.NewReader(raw)))
	return mail.Header{Header: message.Header{Header: header}}, err
}

func wordDecoder() *mime.WordDecoder { return &mime.WordDecoder{CharsetReader: charset.NewReaderLabel} }

// decoded gives a header's text on one line.
func decoded(value string) string {
	if text, err := wordDecoder().DecodeHeader(value); err == nil {
		value = text
	}
	return search.Clip(strings.ToValidUTF8(strings.ReplaceAll(value, "\x00", ""), "\uFFFD"), maxSubject)
}

func addresses(value string) []*netmail.Address {
	list, _ := (&netmail.AddressParser{WordDecoder: wordDecoder()}).ParseList(value) // a broken list names nobody
	return list
}

// screen reads a header, and says why its mail is not one to answer.
func (m *Mailbox) screen(head stored, floor time.Time) (l letter, err error) {
	header, err := readHeader(head.raw)
	if err != nil || len(head.raw) >= maxHeader {
		return l, errors.New("its header is broken or too long")
	}
	from := addresses(header.Get("From"))
	if len(from) != 1 || CheckAddress(from[0].Address) != nil {
		return l, errors.New("it is not from one plain address")
	}
	l = letter{stored: head, from: strings.ToLower(from[0].Address), subject: decoded(header.Get("Subject")), ancestors: ancestors(header)}
	l.name = search.Clip(cmp.Or(decoded(from[0].Name), l.from), 80)
	l.written, _ = header.Date() // it can do without
	if id, _ := header.MessageID(); usableID(id) {
		l.id = id
	}
	// A signature covers the last of two such headers, and a reader takes the first.
	for _, name := range []string{"From", "To", "Cc", "Subject", "Date", "Message-Id", "Content-Type"} {
		if len(header.Values(name)) > 1 {
			return l, fmt.Errorf("it has more than one %s header", name)
		}
	}
	switch sign := automatic(header, l.from); {
	case head.arrived.Before(floor), !l.written.IsZero() && l.written.Before(floor.Add(-transitSlack)):
		return l, errors.New("it is old")
	case l.from == m.address():
		return l, errors.New("it is from Hone's own address; give Hone a mailbox of its own")
	case sign != "":
		return l, fmt.Errorf("it is automatic mail, by its %s", sign)
	case !m.isAddressed(header): // whoever has had a signed mail from the owner can send it on unchanged
		return l, fmt.Errorf("%s is in neither To nor Cc", m.Address)
	}
	return l, authenticate(header, m.provider().authServID, domainOf(l.from))
}

func (m *Mailbox) isAddressed(header mail.Header) bool {
	return slices.ContainsFunc(slices.Concat(addresses(header.Get("To")), addresses(header.Get("Cc"))), func(a *netmail.Address) bool {
		local, _, tagged := strings.Cut(a.Address, "+")
		return strings.EqualFold(a.Address, m.Address) || tagged && strings.EqualFold(local+"@"+domainOf(a.Address), m.Address)
	})
}

// automatic names the sign that no person has written a mail, if it has one (RFC 3834).
func automatic(header mail.Header, from string) string {
	for fields := header.Fields(); fields.Next(); {
		name, value := strings.ToLower(fields.Key()), strings.ToLower(fields.Value())
		word := strings.TrimSpace(value[:strings.IndexAny(value+";", ";(")])
		switch {
		case name == "auto-submitted" && word != "no",
			name == "precedence" && slices.Contains([]string{"bulk", "list", "junk", "auto_reply"}, word),
			name == "return-path" && strings.Trim(word, "<> ") == "",
			name == "content-type" && word == "multipart/report",
			name == "x-auto-response-suppress" && (strings.Contains(value, "all") || strings.Contains(value, "autoreply")),
			name == "x-spam-flag" && word == "yes",
			name == "x-autoreply", name == "x-autorespond", name == "x-failed-recipients", name == "mailing-list", strings.HasPrefix(name, "list-"):
			return fields.Key()
		}
	}
	local := from[:strings.IndexAny(from, "+@")]
	joined := strings.NewReplacer("-", "", "_", "", ".", "").Replace(local)
	if strings.Contains(joined, "noreply") || strings.Contains(joined, "donotreply") || slices.Contains([]string{"mailerdaemon", "postmaster", "bounce", "bounces"}, joined) ||
		strings.HasPrefix(local, "owner-") || strings.HasSuffix(local, "-request") || strings.HasSuffix(local, "-bounces") {
		return "address"
	}
	return ""
}

func usableID(id string) bool {
	return id != "" && len(id) <= maxID && !strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' })
}

func ancestors(header mail.Header) []string {
	// Each list is good up to its first fault.
	ids, _ := header.MsgIDList("References")
	if parents, _ := header.MsgIDList("In-Reply-To"); len(parents) > 0 && (len(ids) == 0 || ids[len(ids)-1] != parents[0]) {
		ids = append(ids, parents[0])
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !usableID(id) })
}
