// Package email adapts a mailbox to facades/chat: it reads by IMAP and replies by
// SMTP. A chat is a sender's address, and each of its threads is a conversation.
package email

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"hone/core"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// Name is the channel's name in addresses and accounts.
const Name = "email"

// Mailbox is Hone's own mail account.
type Mailbox struct {
	Address, Password string
	Login             string // empty is Address
	// IMAP and SMTP are as CheckServer takes them. AuthServID is the name under which the receiving
	// server signs its Authentication-Results. Each may be empty at a provider that is known.
	IMAP, SMTP, AuthServID string

	Agent *core.AgentCore
	// Markdown converts HTML.
	Markdown func(ctx context.Context, html string) (string, error)
	Log      *slog.Logger
	// Second is how long a second lasts. Only tests set it.
	Second time.Duration

	// Only Listen uses these.
	allowances map[string]*rate.Limiter // by sender
	refusals   int                      // of the next mail

	downloading sync.Mutex
	opened      opened
}

func (m *Mailbox) seconds(n int) time.Duration {
	return time.Duration(n) * cmp.Or(m.Second, time.Second)
}

// Rules keeps any answer in one mail.
func (m *Mailbox) Rules() chat.Rules {
	return chat.Rules{
		Name: Name, Limit: rich.Limit{Length: 1 << 20, Marks: 1 << 20}, MaxDownload: core.MaxAttached,
		Private: m.seconds(1), Overall: m.seconds(1),
	}
}

type provider struct{ imap, smtp, authServID string }

// fastmail is the domain of Fastmail's receiving servers.
const fastmail = "messagingengine.com"

// provider fills in the settings that follow from the address or the IMAP server.
func (m *Mailbox) provider() provider {
	var known provider
	host, _, _ := strings.Cut(m.IMAP, ":")
	switch cmp.Or(host, domainOf(m.address())) {
	case "gmail.com", "googlemail.com", "imap.gmail.com":
		known = provider{"imap.gmail.com", "smtp.gmail.com", "mx.google.com"}
	case "fastmail.com", "fastmail.fm", "imap.fastmail.com":
		known = provider{"imap.fastmail.com", "smtp.fastmail.com", fastmail}
	}
	return provider{cmp.Or(m.IMAP, known.imap), cmp.Or(m.SMTP, known.smtp), strings.ToLower(cmp.Or(m.AuthServID, known.authServID))}
}

func (m *Mailbox) address() string { return strings.ToLower(m.Address) }

func domainOf(address string) string { return address[strings.LastIndexByte(address, '@')+1:] }

// CheckAddress accepts an address that needs neither quoting nor SMTPUTF8.
func CheckAddress(address string) error {
	local, domain, _ := strings.Cut(address, "@")
	odd := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("\"(),:;<>@[\\]`", r) }
	if local == "" || domain == "" || len(address) > 80 || strings.ContainsFunc(local+domain, odd) {
		return fmt.Errorf("expected a plain address such as name@example.com, not %.100q", address)
	}
	return nil
}

// digest is a short name for some texts.
func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:10])
}
