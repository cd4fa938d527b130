// Package emailtest is a mail provider on loopback: go-imap's IMAP server, behind a
// gate that can be shut, and go-smtp's SMTP server, which keeps what it is given.
package emailtest

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
)

// The one account, and the name of the server that receives its mail.
const (
	Address    = "hone@provider.test"
	Password   = "wxyz abcd 1234"
	AuthServID = "mx.provider.test"
)

// Options change the provider.
type Options struct {
	IMAP string      // another IMAP server that has the account
	TLS  *tls.Config // with it, both servers offer STARTTLS
	// Alter changes what the IMAP server says, a line at a time.
	Alter func(line string) string
}

// Provider is the running servers.
type Provider struct {
	IMAP, SMTP string // their addresses

	t       testing.TB
	backend string
	alter   func(string) string
	user    *imapmemserver.User

	mu       sync.Mutex
	down     bool
	conns    []net.Conn
	said     []byte   // by IMAP clients
	newest   imap.UID // of the delivered mail
	verdict  func(Mail) error
	tried    []Mail
	accepted []Mail
}

// Start runs a provider until the test ends.
func Start(t testing.TB, o Options) *Provider {
	p := &Provider{t: t, backend: o.IMAP, alter: o.Alter, user: imapmemserver.NewUser(Address, Password)}
	if p.backend == "" {
		memory := imapmemserver.New()
		memory.AddUser(p.user)
		p.must(p.user.Create("INBOX", nil))
		server := imapserver.New(&imapserver.Options{
			InsecureAuth: true, TLSConfig: o.TLS, Logger: log.New(io.Discard, "", 0),
			NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
				return announcing{memory.NewSession()}, nil, nil
			},
		})
		p.backend = p.serve(server.Serve)
	}
	p.IMAP, p.SMTP = p.serve(p.gate), p.serve(p.smtp(o.TLS).Serve)
	t.Cleanup(func() { p.Disconnect() })
	return p
}

// announcing is a session that also announces the mail that came just as an IDLE began, which go-imap's own leaves for the next command.
type announcing struct{ imapserver.Session }

func (s announcing) Idle(w *imapserver.UpdateWriter, stop <-chan struct{}) error {
	for {
		if err := s.Poll(w, true); err != nil {
			return err
		}
		select {
		case <-stop:
			return nil
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (p *Provider) must(err error) {
	if p.t.Helper(); err != nil {
		p.t.Fatal(err)
	}
}

func (p *Provider) serve(serve func(net.Listener) error) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	go func() { _ = serve(listener) }()
	p.t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

// gate passes connections on to the IMAP server, and notes what clients say.
func (p *Provider) gate(listener net.Listener) error {
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		server, err := net.Dial("tcp", p.backend)
		p.mu.Lock()
		if p.conns = append(p.conns, client); p.down || err != nil {
			_ = client.Close()
		}
		p.mu.Unlock()
		if err == nil {
			go p.answer(client, server)
			go func() { _, _ = io.Copy(server, io.TeeReader(client, overheard{p})); _ = server.Close() }()
		}
	}
}

func (p *Provider) answer(client io.WriteCloser, server io.Reader) {
	defer client.Close()
	if p.alter == nil {
		_, _ = io.Copy(client, server)
		return
	}
	for lines := bufio.NewScanner(server); lines.Scan(); {
		fmt.Fprint(client, p.alter(lines.Text()), "\r\n")
	}
}

type overheard struct{ *Provider }

func (p overheard) Write(said []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.said = append(p.said, said...)
	return len(said), nil
}

// Said is all that IMAP clients have sent.
func (p *Provider) Said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.said)
}

// Drained reports whether a client has last asked for what comes after all the delivered mail.
func (p *Provider) Drained() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	found := regexp.MustCompile(`^SEARCH .*UID (\d+):\*`).FindSubmatch(p.said[max(bytes.LastIndex(p.said, []byte("SEARCH ")), 0):])
	if found == nil {
		return false
	}
	next, _ := strconv.Atoi(string(found[1]))
	return next > int(p.newest)
}

// Disconnect cuts the IMAP connections, and turns clients of both servers away until restore.
func (p *Provider) Disconnect() (restore func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.down, p.conns = true, nil
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.down = false
	}
}

// Inbox uses the account as another program would.
func (p *Provider) Inbox(use func(*imapclient.Client) error) {
	p.t.Helper()
	client, err := imapclient.DialInsecure(p.backend, nil)
	p.must(err)
	defer func() { _ = client.Close() }()
	p.must(client.Login(Address, Password).Wait())
	p.must(use(client))
}

// Deliver puts a mail in the inbox, with CRLF for its line ends.
func (p *Provider) Deliver(raw string) { p.DeliverAt(time.Now(), raw) }

// DeliverAt is Deliver for a mail that arrived at another time.
func (p *Provider) DeliverAt(arrived time.Time, raw string) {
	raw = strings.ReplaceAll(strings.ReplaceAll(raw, "\r\n", "\n"), "\n", "\r\n")
	p.Inbox(func(client *imapclient.Client) error {
		appending := client.Append("INBOX", int64(len(raw)), &imap.AppendOptions{Time: arrived})
		_, err := io.WriteString(appending, raw)
		p.must(errors.Join(err, appending.Close()))
		stored, err := appending.Wait()
		p.must(err)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.newest = stored.UID
		return nil
	})
}

// Unread counts the mail that has not been marked as seen.
func (p *Provider) Unread() (n int) {
	p.Inbox(func(client *imapclient.Client) error {
		status, err := client.Status("INBOX", &imap.StatusOptions{NumUnseen: true}).Wait()
		if err == nil {
			n = int(*status.NumUnseen)
		}
		return err
	})
	return n
}

// Renumber gives the built-in IMAP server an empty inbox with another UIDVALIDITY.
func (p *Provider) Renumber() {
	p.must(errors.Join(p.user.Delete("INBOX"), p.user.Create("INBOX", nil)))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.said, p.newest = nil, 0
}

// Header is the start of a mail from an address that has passed DMARC, up to its Message-ID.
func Header(from, id string) string {
	return fmt.Sprintf("Return-Path: <%s>\nAuthentication-Results: %s;\n dmarc=pass header.from=%s\nFrom: %[1]s\nTo: Hone <%[4]s>\nMessage-ID: <%[5]s>\n",
		from, AuthServID, from[strings.LastIndex(from, "@")+1:], Address, id)
}
