package browser

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"hone/core/tools/web"
)

// The little of SOCKS5 (RFC 1928) that Chromium speaks. It sends every host as a name.
const (
	socksVersion = 5
	socksConnect = 1
	socksName    = 3
	socksOK      = 0
	socksRefused = 2
)

// proxy makes one session's connections through the Guard. With SOCKS, HTTP,
// TLS and WebSockets all take the same path, and names are resolved on our side.
type proxy struct {
	guard    web.Guard
	listener net.Listener
	cancel   context.CancelFunc
	work     sync.WaitGroup

	mu       sync.Mutex
	hosts    []string
	granted  map[net.Conn]string // open connections that rest on hosts, with their address
	failures map[string]error    // of this call, by address
}

func newProxy(life context.Context, guard web.Guard) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(life)
	p := &proxy{guard: guard, listener: listener, cancel: cancel, granted: map[net.Conn]string{}, failures: map[string]error{}}
	p.work.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.work.Go(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

func (p *proxy) close() {
	p.cancel()
	hangUp(p.listener)
	p.work.Wait()
}

// hangUp closes what has no failure worth handling.
func hangUp(c io.Closer) { c.Close() }

// allow begins a call. It cuts the connections to a host that is no longer allowed, which Chromium would reuse.
func (p *proxy) allow(hosts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hosts = hosts
	clear(p.failures)
	for conn, address := range p.granted {
		if !web.Allowed(hosts, address) {
			hangUp(conn)
		}
	}
}

// failure says why a connection to address failed during this call, which Chromium cannot know.
func (p *proxy) failure(address string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[address]
}

func (p *proxy) serve(ctx context.Context, client net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { hangUp(client) })
	patience := time.AfterFunc(callTimeout, cancel)
	address, err := handshake(client)
	patience.Stop()
	if err != nil {
		return
	}
	server, err := p.connect(ctx, client, address)
	defer p.forget(client)
	if err != nil {
		_ = answer(client, socksRefused) // hanging up says the same
		return
	}
	context.AfterFunc(ctx, func() { hangUp(server) })
	if answer(client, socksOK) != nil {
		return
	}
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // however one direction ends, the connection is over
		cancel()
	}
	p.work.Go(func() { relay(server, client) })
	relay(client, server)
}

func (p *proxy) connect(ctx context.Context, client net.Conn, address string) (net.Conn, error) {
	p.mu.Lock()
	hosts := p.hosts
	if web.Allowed(hosts, address) {
		p.granted[client] = address // before dialling, so that a revocation meanwhile finds it
	}
	p.mu.Unlock()
	server, err := p.guard.Connect(ctx, hosts, address)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil && len(p.failures) < 1000 {
		p.failures[address] = err
	}
	return server, err
}

func (p *proxy) forget(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.granted, client)
}

// handshake returns the "name:port" that the client asks for.
func handshake(client io.ReadWriter) (address string, err error) {
	read := func(n int) []byte {
		b := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(client, b)
		}
		return b
	}
	errProtocol := errors.New("not a SOCKS5 request for a name")
	greeting := read(2)
	if greeting[0] != socksVersion {
		return "", errProtocol
	}
	read(int(greeting[1])) // the ways in which it could log in; we ask for none
	if _, err := client.Write([]byte{socksVersion, 0}); err != nil {
		return "", err
	}
	head := read(5)
	if head[1] != socksConnect || head[3] != socksName {
		return "", errProtocol
	}
	name := string(read(int(head[4])))
	port := binary.BigEndian.Uint16(read(2))
	return net.JoinHostPort(name, strconv.Itoa(int(port))), err
}

func answer(client io.Writer, status byte) error {
	_, err := client.Write([]byte{socksVersion, status, 0, 1, 0, 0, 0, 0, 0, 0}) // "bound to 0.0.0.0:0", which nobody reads
	return err
}
