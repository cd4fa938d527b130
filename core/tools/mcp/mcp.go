// Package mcp offers the tools of the Model Context Protocol servers in mcp.json,
// over stdio and streamable HTTP. A server starts when one of its tools is
// called; until then a list on disk stands in for it. It may import tools, llm and data.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"hone/core/tools"
	"hone/data"
)

// Servers is the servers of a data folder, as a tools.Source. It is safe for concurrent use.
type Servers struct {
	home data.Home

	mu      sync.Mutex
	stamp   string // of the file that slots were made from
	broken  error  // why that file could not be read
	slots   []*slot
	offered []tools.Tool
	closed  bool
	closing sync.WaitGroup
}

// slot is one entry of the file.
type slot struct {
	name    string
	entry   Entry
	problem error   // with the entry itself
	server  *server // nil if the entry is disabled or has a problem
	record  *record // what names was made from
	names   []string
}

func (s *slot) listed() []listed {
	if s.record == nil {
		return nil
	}
	return s.record.Tools
}

// failure says why the entry has no tools, if something is wrong.
func (s *slot) failure() error {
	if s.record != nil && s.record.Problem != "" {
		return errors.New(s.record.Problem)
	}
	return s.problem
}

// New returns the servers of a data folder. It reads and starts nothing.
func New(home data.Home) *Servers { return &Servers{home: home} }

// Tools returns the tools of every server, and a problem for each server that is
// broken. Unless a list has yet to be learned, it costs one stat for the file and one for each server.
func (s *Servers) Tools(ctx context.Context) (offered []tools.Tool, problems []error) {
	s.learn(ctx, learnTimeout, (*record).due)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken != nil {
		return nil, []error{s.broken}
	}
	for _, slot := range s.slots {
		if err := slot.failure(); slot.problem != nil {
			problems = append(problems, err)
		} else if err != nil {
			problems = append(problems, fmt.Errorf("%w\n`hone mcp list` tries it again; its entry is in %s", err, s.home.Path(File)))
		}
	}
	return slices.Clone(s.offered), problems
}

// learn brings everything up to date, and starts those servers whose record calls for it.
func (s *Servers) learn(ctx context.Context, limit time.Duration, wanted func(*record) bool) {
	var learning sync.WaitGroup
	started := false
	s.mu.Lock()
	s.refresh()
	for _, slot := range s.slots {
		if slot.server != nil && wanted(slot.record) {
			started = true
			learning.Go(func() { _, _ = slot.server.connect(ctx, limit) }) // the record keeps the outcome
		}
	}
	s.mu.Unlock()
	if started {
		learning.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.refresh()
	}
}

// refresh follows the file and the records. The caller holds mu.
func (s *Servers) refresh() {
	stamp, err := data.Stamp(s.home.Path(File))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		stamp = err.Error() // reading it will say the same
	}
	changed := stamp != s.stamp && !s.closed
	if changed {
		var doc document
		doc, s.broken = read(s.home)
		s.stamp = stamp
		s.replace(doc.servers)
	}
	for _, slot := range s.slots {
		if slot.server != nil {
			record := slot.server.cache.get()
			slot.record, changed = record, changed || record != slot.record
		}
	}
	if changed {
		s.offered = offer(s.slots)
	}
}

// replace keeps the servers whose entry is the same, and stops the others.
func (s *Servers) replace(definitions []Definition) {
	old := map[string]*server{}
	for _, slot := range s.slots {
		if slot.server != nil {
			old[slot.name] = slot.server
		}
	}
	s.slots, s.offered = nil, nil
	for i, d := range definitions {
		slot := &slot{name: d.Name}
		s.slots = append(s.slots, slot)
		slot.entry, slot.problem = d.entry()
		if find(definitions, d.Name) < i {
			slot.problem = d.problem(d.line, errors.New("the name is used twice; rename this one"))
		}
		if slot.problem != nil || slot.entry.Disabled {
			continue
		}
		if same := old[d.Name]; same != nil && same.cache.key == slot.entry.key() {
			slot.server = same
			delete(old, d.Name)
		} else {
			slot.server = newServer(s.home, d.Name, slot.entry)
		}
	}
	for _, server := range old {
		server.end() // at once, so that no call that was already prepared gets through
		s.closing.Go(server.close)
	}
}

// Close stops every server with all its children, and waits until they are gone.
func (s *Servers) Close() {
	s.mu.Lock()
	s.closed = true
	s.replace(nil)
	s.mu.Unlock()
	s.closing.Wait()
}
