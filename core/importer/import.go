package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"

	"hone/core"
	"hone/data"
)

// Options says what to import.
type Options struct {
	Dir    string // empty is the product's usual folder
	DryRun bool
	// Me holds patterns for the chats that are the owner's, such as telegram:4242.
	Me []string
}

// Tally counts the things of one kind.
type Tally struct {
	Imported int `json:"imported"`
	// Known were taken before, or Hone had them anyway.
	Known int `json:"already_there"`
}

// Remark says something about one or more things in the source.
type Remark struct {
	What  string `json:"what"`
	Why   string `json:"why"`
	Count int    `json:"count"`
	// Broken says that it could not be read, where the rest was left out on purpose.
	Broken bool `json:"broken,omitempty"`
}

// Report says what an import did, or would do.
type Report struct {
	Product   string   `json:"product"`
	Folder    string   `json:"folder"`
	DryRun    bool     `json:"dry_run"`
	Skills    Tally    `json:"skills"`
	Facts     Tally    `json:"facts"`
	Notes     Tally    `json:"notes"`
	Persona   Tally    `json:"persona"`
	Messages  Tally    `json:"messages"`
	Schedules Tally    `json:"schedules"`
	LeftOut   []Remark `json:"left_out"`
	// Changed holds what was imported with a difference.
	Changed []Remark `json:"changed"`
}

// run is the state of one import.
type run struct {
	Report
	*folder
	agent    *core.AgentCore
	settings settings
	taken    map[int64]bool // by this import and those before it
	fresh    []int64        // taken, and not yet on record
	repeats  map[int64]int
	remarks  map[Remark]int // the place of each in its list
	skills   map[string]bool
}

// Import brings in what another assistant's folder holds and Hone has not taken yet. It only reads
// that folder, and only adds to Hone's. What it cannot use is in the report, and is no error.
func Import(ctx context.Context, agent *core.AgentCore, product Product, o Options) (Report, error) {
	if !agent.DB.Scope().Owner() || agent.DB.Scope().Agent != "" {
		return Report{}, errors.New("an import goes to the default agent; leave out --agent")
	}
	source, err := openFolder(product, o.Dir, agent.DB.Home)
	if err != nil {
		return Report{}, err
	}
	defer source.close()
	unlock, err := agent.DB.Home.Lock(ctx, "import")
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	r := &run{
		Report: Report{Product: product.Name, Folder: source.root.Name(), DryRun: o.DryRun, LeftOut: []Remark{}, Changed: []Remark{}},
		folder: source, agent: agent, taken: map[int64]bool{}, repeats: map[int64]int{}, remarks: map[Remark]int{}, skills: map[string]bool{},
	}
	keys, err := data.Column[int64](agent.DB.Store, `SELECT key FROM imported`)
	for _, key := range keys {
		r.taken[key] = true
	}
	r.readSettings(ctx, o.Me)
	for _, step := range []func(context.Context) error{r.importSkills, r.importMemory, r.importPersona, r.importSchedules, r.importHistory, r.listUnread} {
		if err = cmp.Or(err, ctx.Err()); err == nil {
			if err = step(ctx); err == nil {
				err = r.commit(nil)
			}
		}
	}
	return r.Report, err
}

// key identifies a thing of this product by its parts.
func (r *run) key(parts ...string) int64 {
	sum := sha256.Sum256([]byte(r.Product + "\x00" + strings.Join(parts, "\x00")))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// nthKey tells things with the same parts apart by their order.
func (r *run) nthKey(parts ...string) int64 {
	first := r.key(parts...)
	r.repeats[first]++
	return r.key(append(parts, strconv.Itoa(r.repeats[first]))...)
}

// known reports whether a thing was taken before, and counts it if so.
func (r *run) known(tally *Tally, key int64) bool {
	if r.taken[key] {
		tally.Known++
	}
	return r.taken[key]
}

// take counts a thing, which the next commit puts on record.
func (r *run) take(count *int, keys ...int64) {
	*count++
	for _, key := range keys {
		r.taken[key], r.fresh = true, append(r.fresh, key)
	}
}

// commit records what has been taken, in one transaction with a change.
func (r *run) commit(change func(data.Store) error) error {
	fresh := r.fresh
	if r.fresh = nil; r.DryRun || len(fresh) == 0 {
		return nil
	}
	slices.Sort(fresh)
	return r.agent.DB.Write(func(s data.Store) error {
		err := s.Exec(`INSERT OR IGNORE INTO imported SELECT value FROM json_each(?)`, data.JSON(fresh))
		if err != nil || change == nil {
			return err
		}
		return change(s)
	})
}

func (r *run) leave(what, why string) { r.remark(&r.LeftOut, Remark{What: what, Why: why}) }

func (r *run) changed(what, why string) { r.remark(&r.Changed, Remark{What: what, Why: why}) }

// broken names what cannot be read, and reports whether there was an error.
func (r *run) broken(what string, err error) bool {
	switch {
	case errors.Is(err, errOutside):
		r.leave(what, err.Error())
	case err != nil && !errors.Is(err, context.Canceled):
		r.remark(&r.LeftOut, Remark{What: what, Why: err.Error(), Broken: true})
	}
	return err != nil
}

func (r *run) remark(list *[]Remark, remark Remark) {
	at, listed := r.remarks[remark]
	if !listed {
		at, r.remarks[remark] = len(*list), len(*list)
		*list = append(*list, Remark{What: r.redact(remark.What), Why: r.redact(remark.Why), Broken: remark.Broken})
	}
	(*list)[at].Count++
}

// find lists the files that match any of the patterns, and names those that are out of reach.
func (r *run) find(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		names = append(names, r.glob(pattern, func(name string, err error) { r.broken(name, err) })...)
	}
	return names
}

// listUnread names what has no place in Hone, the product's untouched templates aside.
func (r *run) listUnread(ctx context.Context) error {
	for _, u := range r.product.unread {
		for _, name := range r.find(u.pattern) {
			text, err := r.text(name)
			if own, _ := r.ownLines(text); name != "agents/main" && (err != nil || own != nil) {
				r.leave(r.within(u.pattern), u.why)
			}
		}
	}
	for _, shelf := range r.product.shelved {
		for _, name := range r.find(shelf.pattern) {
			_ = r.rows(ctx, name, shelf.queries, func(_ string, why []byte) error { // an older version has no such table
				r.leave("conversations", string(why))
				return nil
			})
		}
	}
	return nil
}
