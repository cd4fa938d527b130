package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
)

// peerWindow is the context, in tokens, that lets a peer send all its skills and facts.
const peerWindow = 1_000_000

// peer is a further product. It is measured beside PicoClaw, and no target rests on it.
type peer struct {
	name, binary string
	install      func() (product, error)
}

// peers returns those whose binaries were given.
func (b *bench) peers() []peer {
	return slices.DeleteFunc([]peer{{"nanobot", b.nanobot, b.installNanobot}, {"Hermes Agent", b.hermes, b.installHermes}}, func(p peer) bool { return p.binary == "" })
}

// field installs the products, and then the further peers.
func (b *bench) field(ctx context.Context) ([]product, error) {
	products, err := b.products(ctx)
	for _, p := range b.peers() {
		if err != nil {
			break
		}
		var installed product
		installed, err = p.install()
		products = append(products, installed)
	}
	return products, err
}

// row is newRow for a figure from each of the field.
func (b *bench) row(id, name, unit string, figures ...float64) row {
	first := len(figures) - len(b.peers())
	r := newRow(id, name, unit, figures[:first]...)
	for i, p := range b.peers() {
		r.Others = append(r.Others, other{p.name, figures[first+i]})
	}
	return r
}

// sends checks that a peer loaded a file, as each puts all that it knows into every request.
func sends(ctx context.Context, p product, text string) error {
	s, err := p.ask(ctx, "hi")
	if err == nil && !bytes.Contains(s.request, []byte(text)) {
		err = fmt.Errorf("%T did not load %q", p, text)
	}
	return err
}

// freePort borrows a port, for a server that refuses port 0.
func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return appendFile(path, string(text))
}

// lastLine is where a peer's answer is, after any banner.
func lastLine(out string) string {
	out = strings.TrimSpace(out)
	return out[strings.LastIndexByte(out, '\n')+1:]
}
