package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"hone/llm/llmtest"
)

// The protocol: so many intents, each in so many paraphrases, among as many other requests again.
const repeatIntents, paraphrases = 30, 10

// stream is one owner's requests, in order.
type stream struct {
	texts   []string
	intents []string // "" for a request that is out of scope
}

func drawStream(c *clinc, draw int) stream {
	rng := rand.New(rand.NewPCG(uint64(draw), 3))
	var s stream
	add := func(intent string, texts []string, count int) {
		for _, i := range rng.Perm(len(texts)) {
			if count > 0 && !slices.Contains(s.texts, texts[i]) { // a proposal names its requests by their text
				s.texts, s.intents, count = append(s.texts, texts[i]), append(s.intents, intent), count-1
			}
		}
	}
	for _, i := range rng.Perm(len(c.intents))[:min(len(c.intents), repeatIntents)] {
		add(c.intents[i], c.train[c.intents[i]], paraphrases)
	}
	add("", c.outOfScope, repeatIntents*paraphrases)
	rng.Shuffle(len(s.texts), func(i, j int) {
		s.texts[i], s.texts[j], s.intents[i], s.intents[j] = s.texts[j], s.texts[i], s.intents[j], s.intents[i]
	})
	return s
}

// repeatTally counts proposals over all draws.
type repeatTally struct {
	draws, proposals, right, intents, occurrences float64
	// outOfScope counts the proposals that cite only such requests. The data set
	// does not say which of those are of one kind, so none counts as right.
	outOfScope float64
}

// add scores one draw. A proposal is the positions of its requests, and was made at the last of them.
func (t *repeatTally) add(s stream, proposals [][]int) {
	t.draws++
	seen := map[string]bool{}
	for _, cited := range proposals {
		t.proposals++
		intent := s.intents[cited[0]]
		switch {
		case slices.ContainsFunc(cited, func(i int) bool { return s.intents[i] != intent }):
		case intent == "":
			t.outOfScope++
		case seen[intent]:
			t.right++
		default:
			seen[intent], t.right, t.intents = true, t.right+1, t.intents+1
			for _, other := range s.intents[:slices.Max(cited)+1] {
				if other == intent {
					t.occurrences++
				}
			}
		}
	}
}

// rows returns the share of intents proposed and, if any was, the precision, the duplicates and the occurrence.
func (t repeatTally) rows(id, name string) []row {
	id, name = "repeats."+id+".", "Repeats, "+name+": "
	rows := []row{newRow(id+"intents", name+"intents proposed", "%", 100*t.intents/repeatIntents/t.draws)}
	if t.intents == 0 {
		return rows
	}
	return append(rows,
		newRow(id+"precision", name+"precision", "%", 100*t.right/t.proposals),
		newRow(id+"duplicates", name+"duplicates", "per draw", (t.right-t.intents)/t.draws),
		newRow(id+"occurrence", name+"proposed at occurrence", "on average", t.occurrences/t.intents),
		newRow(id+"lenient", name+"precision, out of scope as one intent", "%", 100*(t.right+t.outOfScope)/t.proposals))
}

// measureRepeats measures which recurring requests get a proposal, beside two baselines.
func measureRepeats(ctx context.Context, b *bench) ([]row, error) {
	c, err := b.loadClinc()
	if err != nil {
		return nil, err
	}
	embedder, err := b.startEmbedder()
	if err != nil {
		return nil, err
	}
	var exact, clustered, plain, embedded repeatTally
	for draw := range b.draws {
		s := drawStream(c, draw)
		exact.add(s, exactRepeats(s.texts))
		clustered.add(s, clusterOnline(s.texts))
		if err := b.tallyRepeats(ctx, &plain, s, nil); err != nil {
			return nil, err
		}
		if embedder != nil {
			if err := b.tallyRepeats(ctx, &embedded, s, embedder); err != nil {
				return nil, err
			}
		}
	}
	rows := slices.Concat(exact.rows("exact", "exact repeats"), clustered.rows("tfidf", "online TF-IDF clustering"),
		repeatTargets(plain.rows("plain", "Hone"), 70, 90))
	if embedder == nil {
		return rows, nil
	}
	with := repeatTargets(embedded.rows("embedded", "Hone with embeddings"), 90, 92)
	if len(with) > 1 {
		with[3] = with[3].atMost(4)
	}
	return append(rows, with...), nil
}

func repeatTargets(rows []row, intents, precision float64) []row {
	for i, least := range []float64{intents, precision}[:min(len(rows), 2)] {
		rows[i] = rows[i].atLeast(least)
	}
	if len(rows) > 1 {
		rows[2] = rows[2].atMost(2)
	}
	return rows
}

// tallyRepeats sends a stream to a new server, each request in a new session, and scores what it proposes.
func (b *bench) tallyRepeats(ctx context.Context, tally *repeatTally, s stream, e *embedder) (err error) {
	one := &bench{options: b.options, dir: b.dir + "/draw"} // so that each server ends with its draw
	defer func() { err = errors.Join(err, one.close()) }()
	owner, err := one.startOwner(ctx, s, e)
	if err != nil {
		return err
	}
	for i, text := range s.texts {
		if _, err := owner.server.send(ctx, text); err != nil {
			return err
		}
		// Hone drafts between turns, and begins no more while several proposals wait.
		if i%10 == 9 {
			if err := owner.review(ctx, 50*time.Millisecond); err != nil {
				return err
			}
		}
	}
	err = owner.review(ctx, 2*time.Second)
	tally.add(s, owner.proposals)
	return err
}

// rejecter is an owner who notes each proposal and turns it down.
type rejecter struct {
	hone      *hone
	server    *server
	texts     []string
	calls     atomic.Int64 // to the model
	proposals [][]int
}

func (b *bench) startOwner(ctx context.Context, s stream, e *embedder) (o *rejecter, err error) {
	o = &rejecter{texts: s.texts}
	if err := os.Mkdir(b.dir, 0o700); err != nil {
		return nil, err
	}
	if o.hone, err = b.installHone(ctx); err != nil {
		return nil, err
	}
	if err := o.hone.rescript(o.script); err != nil {
		return nil, err
	}
	o.hone.newSessions = true
	if e != nil {
		if _, err := e.embed(ctx, s.texts); err != nil {
			return nil, err
		}
	}
	if err := e.equip(o.hone); err != nil {
		return nil, err
	}
	o.server, err = o.hone.serve(ctx)
	return o, err
}

// script drafts a skill unlike any other each time, and knows nothing of the intents.
func (o *rejecter) script(call llmtest.Call) llmtest.Response {
	n := o.calls.Add(1)
	if call.Format != "skill" {
		return o.hone.model.script(call)
	}
	return llmtest.Response{Text: fmt.Sprintf(`{"name": "task-%[1]d", "description": "Handles a%[1]d b%[1]d c%[1]d.",
		"triggers": ["do d%[1]d"], "guidelines": ["Mention e%[1]d f%[1]d g%[1]d."]}`, n)}
}

// review waits until the model has had no call for a while, and then rejects what is proposed.
func (o *rejecter) review(ctx context.Context, quiet time.Duration) error {
	for before := int64(-1); before != o.calls.Load(); {
		before = o.calls.Load()
		if err := sleep(ctx, quiet); err != nil {
			return err
		}
	}
	var cards []struct {
		ID       int64
		Requests []string
	}
	if err := o.hone.query(ctx, &cards, "proposals", "list"); err != nil {
		return err
	}
	for _, card := range cards {
		var cited []int
		for _, text := range card.Requests {
			cited = append(cited, slices.Index(o.texts, text))
		}
		if len(cited) == 0 || slices.Contains(cited, -1) {
			return fmt.Errorf("proposal %d cites %q, which is not what was asked", card.ID, card.Requests)
		}
		o.proposals = append(o.proposals, cited)
		if _, _, err := o.hone.run(ctx, "", "proposals", "reject", fmt.Sprint(card.ID)); err != nil {
			return err
		}
	}
	return nil
}
