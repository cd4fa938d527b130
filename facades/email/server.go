package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"
)

const (
	callTime = 30 * time.Second
	mailTime = 5 * time.Minute // to move one mail
)

type security int

const (
	startTLS security = iota // which must succeed
	implicitTLS
	plain
)

// server is where to connect, and how.
type server struct {
	host, port string
	security   security
}

// CheckServer accepts HOST or HOST:PORT, which may follow tls:// or starttls://.
func CheckServer(setting string) error {
	_, err := parseServer(setting, "993")
	return err
}

func parseServer(setting, tlsPort string) (server, error) {
	if setting == "" {
		return server{}, errors.New("none is set, and Hone does not know this provider's; give `hone email` the one in its help pages")
	}
	scheme, place, named := strings.Cut(setting, "://")
	if !named {
		scheme, place = "", setting
	}
	u, err := url.Parse("//" + place)
	if err != nil || u.Hostname() == "" || u.Host != place || named && scheme != "tls" && (scheme != "starttls" || u.Port() == "") {
		return server{}, errors.New("expected HOST, HOST:PORT, tls://HOST:PORT or starttls://HOST:PORT")
	}
	s := server{host: u.Hostname(), port: cmp.Or(u.Port(), tlsPort)}
	switch {
	case scheme == "starttls":
	case scheme == "tls", s.port == "993", s.port == "465":
		s.security = implicitTLS
	case s.host == "localhost", net.ParseIP(s.host).IsLoopback():
		s.security = plain
	}
	return s, nil
}

func (s server) tls() *tls.Config { return &tls.Config{ServerName: s.host} }

// line is a connection that ends with its context, or when the server takes longer than it was given.
type line struct {
	net.Conn
	server
	patience *time.Timer
	hangUp   func()
}

func dial(ctx context.Context, setting, tlsPort string) (*line, error) {
	s, err := parseServer(setting, tlsPort)
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: callTime}).DialContext(ctx, "tcp", net.JoinHostPort(s.host, s.port))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	l := &line{Conn: conn, server: s, patience: time.AfterFunc(callTime, cancel)}
	l.hangUp = func() { l.patience.Stop(); cancel() }
	if s.security == implicitTLS {
		secure := tls.Client(conn, s.tls())
		if err := secure.HandshakeContext(ctx); err != nil {
			l.hangUp()
			return nil, fmt.Errorf("no TLS: %w", err)
		}
		l.Conn = secure
	}
	return l, nil
}
