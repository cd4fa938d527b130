package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The protocol's sizes.
const (
	routedSkills, routedTriggers, routedPast = 20, 10, 300
	shortlistLength                          = 5
	// sampled is how many requests of each draw get a pasted text or a follow-up, as each takes a process.
	sampled = 12
)

// draw is one random choice of skills and history.
type draw struct {
	triggers map[string][]string // by skill
	skills   []string
	past     []string
	tests    []labelled
}

// labelled is a request, and the skill that it asks for or "".
type labelled struct{ text, skill string }

// routed is where a router sends a request.
type routed struct {
	Skill     string
	Shortlist []string
}

// drawRouting makes a draw. Unless named, a skill's name and description say nothing, so that Hone has no more to go by than the baselines.
func (c *clinc) drawRouting(seed int, named bool) draw {
	random := rand.New(rand.NewPCG(uint64(seed), 4))
	intents := slices.Clone(c.intents)
	random.Shuffle(len(intents), func(i, j int) { intents[i], intents[j] = intents[j], intents[i] })
	d := draw{triggers: map[string][]string{}}
	chosen := min(routedSkills, len(intents)/2)
	for i, intent := range intents {
		name := ""
		switch train := c.train[intent]; {
		case i < chosen:
			if name = fmt.Sprintf("s%d", i+1); named {
				name = strings.ReplaceAll(intent, "_", "-") + "-skill"
			}
			d.skills, d.triggers[name] = append(d.skills, name), train[:min(len(train), routedTriggers)]
		case i < chosen+(len(intents)-chosen)/2:
			d.past = append(d.past, train...)
		}
		for _, text := range c.test[intent] {
			d.tests = append(d.tests, labelled{text, name})
		}
	}
	random.Shuffle(len(d.past), func(i, j int) { d.past[i], d.past[j] = d.past[j], d.past[i] })
	random.Shuffle(len(d.tests), func(i, j int) { d.tests[i], d.tests[j] = d.tests[j], d.tests[i] })
	d.past = d.past[:min(len(d.past), routedPast)]
	return d
}

// routingTally is one router's results over all draws.
type routingTally struct {
	fires, misfires, listed share
	pasted, followed        share
}

func (t *routingTally) count(tests []labelled, routes []routed) {
	for i, test := range tests {
		if test.skill == "" {
			t.misfires.add(routes[i].Skill != "")
		} else {
			t.fires.add(routes[i].Skill == test.skill)
			t.listed.add(slices.Contains(routes[i].Shortlist, test.skill))
		}
	}
}

func (t *routingTally) rows(id, name string) []row {
	return []row{
		newRow("routing."+id+".fires", name+": right skill fires", "%", t.fires.percent()),
		newRow("routing."+id+".false", name+": false triggers", "%", t.misfires.percent()),
		newRow("routing."+id+".top5", name+": right skill in the top 5", "%", t.listed.percent()),
	}
}

// measureRouting follows the protocol on CLINC150, for the baselines and then for Hone without and with embeddings.
func measureRouting(ctx context.Context, b *bench) ([]row, error) {
	set, err := b.loadClinc()
	if err != nil {
		return nil, err
	}
	embedder, err := b.startEmbedder()
	if err != nil {
		return nil, err
	}
	draws, named := make([]draw, max(b.draws, 1)), make([]draw, max(b.draws, 1))
	for i := range draws {
		draws[i], named[i] = set.drawRouting(i, false), set.drawRouting(i, true)
	}
	speed, err := timeRouting(ctx, b)
	if err != nil {
		return nil, err
	}
	rows, err := routeThroughHone(ctx, b, draws, named, nil)
	rows = slices.Concat([]row{speed}, routingBaselines(draws), rows)
	if err != nil || embedder == nil {
		return rows, err
	}
	for _, d := range draws {
		texts := slices.Clone(d.past)
		for _, test := range d.tests {
			texts = append(texts, test.text)
		}
		if _, err := embedder.embed(ctx, texts); err != nil {
			return nil, err
		}
	}
	more, err := routeThroughHone(ctx, b, draws, named, embedder)
	return append(rows, more...), err
}

// timeRouting asks real requests among many skills. A greeting is not routed, so it would flatter Hone.
func timeRouting(ctx context.Context, b *bench) (row, error) {
	products, err := b.products(ctx)
	if err != nil {
		return row{}, err
	}
	skills, everyday := generateSkills(b.skills()), requests()
	for _, p := range products {
		if err := p.addSkills(ctx, skills); err != nil {
			return row{}, err
		}
	}
	times, err := interleave(b.runs, products, func(p product, round int) (sample, error) {
		if round%2 == 0 {
			return p.ask(ctx, skills[round%len(skills)].trigger)
		}
		return p.ask(ctx, everyday[round%len(everyday)])
	})
	if err != nil {
		return row{}, err
	}
	return newRow("routing.time", "One-shot real request, "+commas(len(skills))+" skills", millis, times...).faster(8), nil
}

func routeThroughHone(ctx context.Context, b *bench, draws, named []draw, embedder *embedder) ([]row, error) {
	var empty, full, titled routingTally
	for _, d := range named {
		if err := routeNamed(ctx, b, d, embedder, &titled); err != nil {
			return nil, err
		}
	}
	for _, d := range draws {
		h, err := b.installRouted(ctx, d, embedder)
		if err != nil {
			return nil, err
		}
		third := d.tests[:len(d.tests)/3] // they are shuffled, and this row has no target
		routes, err := h.routeAll(ctx, third)
		if err != nil {
			return nil, err
		}
		empty.count(third, routes)
		if err := h.addMessages(ctx, pastChat(d.past)); err != nil {
			return nil, err
		}
		if routes, err = h.routeAll(ctx, d.tests); err != nil {
			return nil, err
		}
		full.count(d.tests, routes)
		if err := h.pasteAndFollow(ctx, d, routes, &full); err != nil {
			return nil, err
		}
	}
	id, name, targets := "words", "Hone", [3]float64{70, 6, 97}
	if embedder != nil {
		id, name, targets = "embeddings", "Hone with embeddings", [3]float64{85, 5, 99}
	}
	rows := full.rows(id, name)
	return slices.Concat([]row{rows[0].atLeast(targets[0]), rows[1].atMost(targets[1]), rows[2].atLeast(targets[2])},
		titled.rows(id+".named", name+", skills named by intent"), empty.rows(id+".empty", name+", empty history"), []row{
			newRow("routing."+id+".pasted", name+": same verdict with a long text pasted after", "%", full.pasted.percent()),
			newRow("routing."+id+".followed", name+": a follow-up keeps the skill", "%", full.followed.percent()),
		}), nil
}

// routeNamed follows the protocol for skills that have a telling name, as real ones do, on a third of the requests.
func routeNamed(ctx context.Context, b *bench, d draw, embedder *embedder, tally *routingTally) error {
	h, err := b.installRouted(ctx, d, embedder)
	if err != nil {
		return err
	}
	if err := h.addMessages(ctx, pastChat(d.past)); err != nil {
		return err
	}
	third := d.tests[:len(d.tests)/3]
	routes, err := h.routeAll(ctx, third)
	if err == nil {
		tally.count(third, routes)
	}
	return err
}

// installRouted makes a Hone that has the draw's skills beside its starter ones.
func (b *bench) installRouted(ctx context.Context, d draw, embedder *embedder) (*hone, error) {
	h, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	skills := make([]skill, len(d.skills))
	for i, name := range d.skills {
		skills[i] = skill{name: name, text: fmt.Sprintf(skillFormat, name, name, strings.Join(d.triggers[name], "\n    "), "Answer briefly.\n")}
	}
	if err := embedder.equip(h); err != nil {
		return nil, err
	}
	return h, h.addSkills(ctx, skills)
}

func pastChat(requests []string) []message {
	messages := make([]message, len(requests))
	for i, text := range requests {
		id := strconv.Itoa(i + 1)
		messages[i] = message{ID: id, Session: "past-" + id, Time: time.Now().Add(time.Duration(i-len(requests)) * time.Hour).UTC(), Role: "user", Text: text}
	}
	return messages
}

func (h *hone) routeAll(ctx context.Context, tests []labelled) ([]routed, error) {
	var input strings.Builder
	for _, test := range tests {
		input.WriteString(test.text + "\n")
	}
	out, _, err := h.run(ctx, input.String(), "skills", "route", "--json")
	if err != nil {
		return nil, err
	}
	routes, decoder := make([]routed, len(tests)), json.NewDecoder(strings.NewReader(out))
	for i := range routes {
		if err := decoder.Decode(&routes[i]); err != nil {
			return nil, fmt.Errorf("hone skills route, line %d of %d: %w", i+1, len(tests), err)
		}
	}
	return routes, nil
}

// pasteAndFollow measures what CLINC150 lacks. The pasted text is made of the skills' own
// triggers, the worst case. Half of the sample fired and half did not; the former get a follow-up.
func (h *hone) pasteAndFollow(ctx context.Context, d draw, routes []routed, tally *routingTally) error {
	followUps := []string{"make it shorter", "in French please", "no, try again", "more formal", "what about tomorrow?", "can you explain that?"}
	var paste strings.Builder
	for _, name := range d.skills {
		paste.WriteString("\n" + strings.Join(d.triggers[name][:min(len(d.triggers[name]), 4)], ". ") + ".")
	}
	var fired, quiet []int
	for i, route := range routes {
		if route.Skill == "" && len(quiet) < sampled/2 {
			quiet = append(quiet, i)
		} else if route.Skill != "" && route.Skill == d.tests[i].skill && len(fired) < sampled/2 {
			fired = append(fired, i)
		}
	}
	for _, i := range slices.Concat(fired, quiet) {
		var got routed
		if err := h.query(ctx, &got, "skills", "route", d.tests[i].text+"\n"+paste.String()); err != nil {
			return err
		}
		tally.pasted.add(got.Skill == routes[i].Skill)
	}
	for n, i := range fired {
		var got routed
		for _, text := range []string{d.tests[i].text, followUps[n%len(followUps)]} {
			got = routed{}
			if err := h.query(ctx, &got, "ask", "--session", "follow-"+strconv.Itoa(n), text); err != nil {
				return err
			}
		}
		tally.followed.add(got.Skill == routes[i].Skill)
	}
	return nil
}
