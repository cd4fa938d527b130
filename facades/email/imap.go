package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

const (
	maxHeader = 256 << 10
	maxMail   = 36 << 20 // 25 MiB of attachments, in base64
	// An IDLE is renewed well within the 29 minutes of RFC 2177, which also finds a dead connection.
	idleSeconds = 300
	pollSeconds = 30 // where there is no IDLE
)

// inbox is a connection with INBOX selected.
type inbox struct {
	*line
	client   *imapclient.Client
	selected *imap.SelectData
	arrived  chan struct{}
}

func (m *Mailbox) openInbox(ctx context.Context) (*inbox, error) {
	l, err := dial(ctx, m.provider().imap, "993")
	if err != nil {
		return nil, fmt.Errorf("the IMAP server: %w", err)
	}
	box := &inbox{line: l, arrived: make(chan struct{}, 1)}
	if err := box.enter(cmp.Or(m.Login, m.Address), m.Password); err != nil {
		l.hangUp()
		return nil, fmt.Errorf("the IMAP server %s: %w", l.host, err)
	}
	return box, nil
}

func (b *inbox) enter(login, password string) (err error) {
	options := &imapclient.Options{TLSConfig: b.tls(), UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(*imapclient.UnilateralDataMailbox) {
			select {
			case b.arrived <- struct{}{}:
			default:
			}
		},
	}}
	if b.security != startTLS {
		b.client = imapclient.New(b.Conn, options)
	} else if b.client, err = imapclient.NewStartTLS(b.Conn, options); err != nil {
		return fmt.Errorf("no TLS: %w", err)
	}
	if err := b.client.Login(login, password).Wait(); refusal(err) != nil {
		return refusedLogin(err)
	} else if err != nil {
		return err
	}
	b.selected, err = b.client.Select("INBOX", nil).Wait()
	return err
}

var errLogin = errors.New("it refused the login")

func refusedLogin(err error) error {
	return fmt.Errorf("%w (%w). Most providers need an app password, and Hone cannot use OAuth", errLogin, err)
}

// refusal returns the server's NO or BAD, if err is one.
func refusal(err error) *imap.Error {
	refused, _ := errors.AsType[*imap.Error](err)
	return refused
}

// after lists the mail that came after a UID, oldest first.
func (b *inbox) after(last uint32, since time.Time) ([]imap.UID, error) {
	b.patience.Reset(callTime)
	if err := b.client.Noop().Wait(); err != nil { // a search may cover only what the server has announced
		return nil, err
	}
	select {
	case <-b.arrived: // the search covers it
	default:
	}
	found, err := b.client.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: imap.UID(last + 1)}}}, Since: since}, nil).Wait()
	if err != nil {
		return nil, err
	}
	// N:* always holds the last mail, even if that is below N.
	return slices.DeleteFunc(slices.Sorted(slices.Values(found.AllUIDs())), func(uid imap.UID) bool { return uint32(uid) <= last }), nil
}

// stored is a mail, or its header, as the server has it.
type stored struct {
	raw     []byte
	size    int64
	arrived time.Time
}

var errGone = errors.New("the server no longer has it")

// fetch reads without marking anything.
func (b *inbox) fetch(uid imap.UID, part imap.PartSpecifier, limit int64) (stored, error) {
	b.patience.Reset(mailTime)
	section := &imap.FetchItemBodySection{Specifier: part, Peek: true, Partial: &imap.SectionPartial{Size: limit}}
	found, err := b.client.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{
		UID: true, InternalDate: true, RFC822Size: true, BodySection: []*imap.FetchItemBodySection{section},
	}).Collect()
	if err != nil {
		return stored{}, err
	}
	for _, mail := range found {
		if len(mail.BodySection) > 0 {
			return stored{mail.BodySection[0].Bytes, mail.RFC822Size, mail.InternalDate}, nil
		}
	}
	return stored{}, errGone
}

// markSeen is only for show, so a server may refuse it.
func (b *inbox) markSeen(uid imap.UID) error {
	b.patience.Reset(callTime)
	err := b.client.Store(imap.UIDSetNum(uid), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagSeen}}, nil).Close()
	if refusal(err) != nil {
		return nil
	}
	return err
}

// wait returns when there may be new mail.
func (b *inbox) wait(second time.Duration) error {
	b.patience.Reset(idleSeconds*second + callTime)
	pause, end := pollSeconds*second, func() error { return nil }
	if b.client.Caps().Has(imap.CapIdle) {
		idle, err := b.client.Idle()
		if err != nil {
			return err
		}
		pause, end = idleSeconds*second, func() error { return cmp.Or(idle.Close(), idle.Wait()) }
	}
	select {
	case <-b.arrived:
	case <-b.client.Closed():
	case <-time.After(pause):
	}
	return end()
}
