package skills

import (
	"context"
	_ "embed"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"hone/data"
	"hone/data/search"
)

// everyday holds requests of no particular kind. They stand in for history where there is
// little, so that a new data folder too knows which words every request has.
//
//go:embed router_everyday.txt
var everyday string

func standIns() []string { return strings.Split(strings.TrimSpace(everyday), "\n") }

const (
	// maxPast is how many past requests are learned from, found among the latest scanPast messages.
	maxPast, scanPast = 500, 1500
	// maxConfirmed is how many confirmed requests join a skill's triggers.
	maxConfirmed = 30
	// History is learned again when it has grown by a quarter, within these numbers of messages.
	leastGrowth, mostGrowth = 40, 600
	// embedPatience is how long a turn waits for the examples to be embedded, and embedRetry
	// how long it then goes without them. Train has no such limit.
	embedPatience, embedRetry = 10 * time.Second, 5 * time.Minute
)

// example is a text to learn from.
type example struct {
	text  string
	skill int // the entry that it asks for, or -1 for a past request
	// refused says that the entry refuser was wrong for it.
	refused   bool
	refuser   int
	standIn   bool // from everyday
	confirmed bool // a real request, and no trigger
}

func (e example) refusedBy(skill int) bool { return e.refused && e.refuser == skill }

// Train brings the router up to date, and waits however long embedding the examples takes.
func (l *Library) Train(ctx context.Context, catalog *Catalog, meaning Meaning) error {
	now, err := l.basis(catalog, meaning)
	if m := l.stored(now); err != nil || m != nil && (m.Width > 0 || meaning.Embed == nil) {
		return err
	}
	if meaning.Embed != nil { // ahead of the lock, so that turns go on meanwhile
		examples, _, err := l.examples(catalog)
		if err != nil {
			return err
		}
		if meaning.Embed(ctx, textsOf(examples)) == nil {
			meaning.Embed = nil
		}
	}
	if now, err = l.basis(catalog, meaning); err == nil { // embedding may have taken long
		_, err = l.model(ctx, now, catalog, meaning, true)
	}
	return err
}

// model returns a model that is up to date. With again, one that lacks its embeddings is not.
func (l *Library) model(ctx context.Context, now basis, catalog *Catalog, meaning Meaning, again bool) (*model, error) {
	serves := func(m *model) bool {
		return m != nil && (m.Width > 0 || meaning.Embed == nil || !again && l.now().Sub(time.Unix(m.Trained, 0)) < embedRetry)
	}
	if m := l.stored(now); serves(m) {
		return m, nil
	}
	l.training.Lock()
	defer l.training.Unlock()
	if m := l.stored(now); serves(m) {
		return m, nil
	}
	examples, prints, err := l.examples(catalog)
	if err != nil {
		return nil, err
	}
	h := header{Basis: now, Skills: now.Entries}
	vectors := meaning.promptly(ctx, examples)
	if meaning.Embed != nil {
		h.Trained = l.now().Unix()
	}
	content := train(h, prints, examples, vectors)
	m := modelOf(content)
	if data.WriteFile(l.modelPath(), content) == nil { // a read-only folder trains in each process
		if saved := openModel(l.modelPath()); saved != nil && saved.header == m.header {
			m = saved // which keeps an idle server small
		}
	}
	l.trained.Store(m)
	return m, nil
}

// promptly returns the examples' embeddings, or nil if a turn cannot wait for them.
func (m Meaning) promptly(ctx context.Context, examples []example) [][]float32 {
	if m.Embed == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, embedPatience)
	defer cancel()
	return m.Embed(ctx, textsOf(examples))
}

func (l *Library) modelPath() string {
	return l.db.Home.Path("cache", data.AgentFolder(l.db.Scope().Agent), "router")
}

// stored returns the model in memory or, as another process may have trained one, on disk. It is nil if both are stale.
func (l *Library) stored(now basis) *model {
	m := l.trained.Load()
	if m.covers(now) && (m.Width > 0 || now.Embedder == 0) {
		return m
	}
	if saved := openModel(l.modelPath()); saved.covers(now) {
		m = saved
		l.trained.Store(m)
	}
	if !m.covers(now) {
		return nil
	}
	return m
}

func (m *model) covers(now basis) bool {
	if m == nil {
		return false
	}
	then := m.Basis
	grown := now.Message - then.Message
	return then.Catalog == now.Catalog && m.Skills == now.Entries && then.Verdicts == now.Verdicts &&
		(then.Embedder == now.Embedder || now.Embedder == 0) && 0 <= grown && grown < min(max(then.Message/4, leastGrowth), mostGrowth)
}

func (l *Library) basis(catalog *Catalog, meaning Meaning) (now basis, err error) {
	now.Catalog, now.Entries = catalog.key(), uint32(len(catalog.Entries))
	if meaning.Model != "" {
		hash := fnv.New64a()
		hash.Write([]byte(meaning.Model))
		now.Embedder = hash.Sum64()
	}
	now.Message, now.Verdicts, err = l.db.RoutingStamp()
	return now, err
}

func keyOf(entries []Entry) uint64 {
	hash := fnv.New64a()
	var line []byte
	for _, e := range entries {
		line = append(append(append(line[:0], e.Name...), 0), e.stamp...)
		if e.stamp == "" { // a folder that cannot be written has none
			line = append(line, e.phrases...)
		}
		hash.Write(line)
	}
	return hash.Sum64()
}

// examples gathers what each skill is asked for with, and the requests that asked for none.
func (l *Library) examples(catalog *Catalog) (examples []example, prints []uint64, err error) {
	verdicts, err := l.db.Verdicts()
	if err != nil {
		return nil, nil, err
	}
	past, err := l.pastRequests(nil)
	if err != nil {
		return nil, nil, err
	}
	for i, entry := range catalog.Entries {
		skill, _, _ := l.Load(entry.Name) // a file that broke since the scan makes the next one train again
		for _, text := range wordingsOf(skill) {
			examples = append(examples, example{text: text, skill: i})
		}
	}
	examples = append(examples, judged(catalog, verdicts)...)
	known := map[string]bool{}
	for _, e := range examples {
		known[e.text] = true
	}
	for i, text := range slices.Concat(past, standIns()) {
		if !known[text] {
			examples = append(examples, example{text: text, skill: -1, standIn: i >= len(past)})
			known[text] = true
		}
	}
	return examples, printsOf(catalog, verdicts), nil
}

// pastRequests returns the wording of the owner's latest requests that no skill answered, those of some turns aside.
func (l *Library) pastRequests(except []int64) ([]string, error) {
	messages, err := l.db.UnskilledRequests(scanPast, except)
	var past []string
	seen := map[string]bool{"": true}
	for _, message := range messages {
		if wording := search.Read(message, false).Wording; !seen[wording] {
			past, seen[wording] = append(past, wording), true
			if len(past) == maxPast {
				break
			}
		}
	}
	return past, err
}

// judged turns verdicts into examples. The latest verdict on a request and a skill stands.
func judged(catalog *Catalog, verdicts []data.Verdict) (examples []example) {
	seen, confirmed := map[[2]string]bool{}, map[int]int{}
	for _, v := range slices.Backward(verdicts) {
		text := v.Request
		if v.Forced {
			text = strings.TrimPrefix(text, "/"+v.Skill)
		}
		request := search.Read(text, false)
		at, found := catalog.position(v.Skill)
		key := [2]string{v.Skill, request.Wording}
		// What follows a skill's name is often just the material for it.
		if !found || request.Wording == "" || seen[key] || v.Forced && !search.Asks(request.Instruction) {
			continue
		}
		seen[key] = true
		if !v.Fits {
			examples = append(examples, example{text: request.Wording, skill: -1, refused: true, refuser: at})
		} else if confirmed[at]++; confirmed[at] <= maxConfirmed {
			examples = append(examples, example{text: request.Wording, skill: at, confirmed: true})
		}
	}
	return examples
}

// wordingsOf returns a skill's name, the sentences of its description, and its triggers.
func wordingsOf(s Skill) []string {
	texts := []string{strings.NewReplacer("-", " ", "_", " ").Replace(s.Name)}
	for _, sentence := range search.Sentences(s.Description) {
		texts = append(texts, withoutPreamble(sentence))
	}
	for _, trigger := range s.Triggers {
		texts = append(texts, search.Read(trigger, false).Wording)
	}
	return slices.DeleteFunc(search.Unique(texts), func(text string) bool { return len(search.Words(text)) == 0 })
}

// withoutPreamble drops the "Use when the user asks to" that every description has and no request does.
func withoutPreamble(sentence string) string {
	const preamble = " use this skill should be used it when whenever if the a user asks asked wants needs for to about "
	words := strings.Fields(sentence)
	if len(words) == 0 || !strings.EqualFold(words[0], "use") && !strings.EqualFold(words[0], "this") {
		return sentence
	}
	for len(words) > 0 && strings.Contains(preamble, " "+strings.ToLower(words[0])+" ") {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

func textsOf(examples []example) []string {
	texts := make([]string, len(examples))
	for i, e := range examples {
		texts[i] = e.text
	}
	return texts
}
