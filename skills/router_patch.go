package skills

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"hone/data"
	"hone/data/search"
)

const (
	// maxPatched is how many changed skills a patch may hold.
	maxPatched = 50
	// patchRivals is how many of its nearest skills each is set against.
	patchRivals = 5
)

// patch stands in for a model of many skills that is out of date, as training one takes a millisecond
// for each. The skills that have changed or been judged since are scored by a small model of their own.
type patch struct {
	basis       basis
	base, fresh *model // fresh is nil if no skill has changed
	// The entry for each column of either model, or -1.
	ofBase, ofFresh []int
}

// printsOf gives each skill a number that changes with its file and with the verdicts on it.
func printsOf(catalog *Catalog, verdicts []data.Verdict) []uint64 {
	judgements := map[string]string{}
	for _, v := range verdicts {
		judgements[v.Skill] += fmt.Sprintln(v)
	}
	prints, hash := make([]uint64, len(catalog.Entries)), fnv.New64a()
	for i, e := range catalog.Entries {
		hash.Reset()
		hash.Write([]byte(strings.Join([]string{e.Name, cmp.Or(e.stamp, e.phrases), judgements[e.Name]}, "\x00")))
		prints[i] = hash.Sum64()
	}
	return prints
}

// patched returns nil where the model is up to date, or had better be trained whole.
func (l *Library) patched(ctx context.Context, now basis, catalog *Catalog, meaning Meaning) *patch {
	if len(catalog.Entries) < manySkills {
		return nil
	}
	if l.stored(now) != nil {
		l.patch.Store(nil)
		return nil
	}
	if now.Message = 0; meaning.Embed == nil {
		now.Embedder = 0
	}
	p := l.patch.Load()
	if p == nil || p.basis != now {
		p = l.newPatch(ctx, now, catalog, meaning)
		l.patch.Store(p)
	}
	return p
}

func (l *Library) newPatch(ctx context.Context, now basis, catalog *Catalog, meaning Meaning) *patch {
	p := &patch{basis: now, base: openModel(l.modelPath())}
	verdicts, err := l.db.Verdicts()
	if err != nil || p.base == nil || meaning.Embed != nil && (p.base.Width == 0 || p.base.Basis.Embedder != now.Embedder) {
		return nil
	}
	changed := p.align(printsOf(catalog, verdicts))
	if len(changed) == 0 {
		return p
	} else if len(changed) > maxPatched {
		return nil
	}
	var few []Entry
	for _, at := range p.withRivals(catalog, changed) {
		if few = append(few, catalog.Entries[at]); !slices.Contains(changed, at) {
			at = -1
		}
		p.ofFresh = append(p.ofFresh, at)
	}
	examples, prints, err := l.examples(catalogOf(few))
	vectors := meaning.promptly(ctx, examples)
	if err != nil || vectors == nil && meaning.Embed != nil {
		return nil
	}
	p.fresh = modelOf(train(header{Skills: uint32(len(few))}, prints, examples, vectors))
	return p
}

// align finds the entries that the base knows as they are, and returns the others.
func (p *patch) align(prints []uint64) (changed []int) {
	columns := make(map[uint64]int, len(p.base.prints))
	for column, known := range p.base.prints {
		columns[known] = column
	}
	p.ofBase = slices.Repeat([]int{-1}, len(p.base.prints))
	for at, current := range prints {
		if column, known := columns[current]; known {
			p.ofBase[column] = at
		} else {
			changed = append(changed, at)
		}
	}
	return changed
}

// withRivals adds to some entries those that their words would otherwise set off.
func (p *patch) withRivals(catalog *Catalog, changed []int) []int {
	all := slices.Clone(changed)
	for _, at := range changed {
		e := catalog.Entries[at]
		scored, _ := p.score(search.Features(e.Description+" "+e.phrases), nil) // the request's own score meets the same failure
		all = append(all, highest(scored.skills, patchRivals)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (p *patch) score(features []search.Feature, vector []float32) (scores, error) {
	old, err := p.base.score(features, vector)
	s := scores{skills: make([]float32, p.basis.Entries), threshold: old.threshold, embedded: old.embedded}
	if s.take(old, p.ofBase); p.fresh != nil && err == nil {
		var fresh scores
		fresh, err = p.fresh.score(features, vector)
		s.take(fresh, p.ofFresh)
	}
	return s, err
}

// take copies what a model says of the entries that it speaks for.
func (s *scores) take(from scores, entryOf []int) {
	for column, score := range from.skills {
		if at := entryOf[column]; at >= 0 {
			s.skills[at] = score
		}
	}
	for _, column := range from.refused {
		s.refused = append(s.refused, entryOf[column])
	}
	for _, column := range from.confirmed {
		s.confirmed = append(s.confirmed, entryOf[column])
	}
}
