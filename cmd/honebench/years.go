package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// attributes are a fact about someone, and a question after it. Half of the questions share no word with their fact but the name.
const attributes = `%s lives in %s.|Where does %s live?
%s works for %s.|Who is %s's employer?
%s has a dog called %s.|What is the name of %s's dog?
%s grew up in %s.|Where is %s from?
%s is married to %s.|Who did %s marry?
%s drives a %s.|What car does %s have?
%s's favourite restaurant is %s.|Which restaurant does %s like best?
%s has a daughter, %s.|What is %s's child called?
%s studied at %s.|Where did %s study?
%s supports %s United.|Which football team is %s a fan of?`

// generatePeople returns ten facts about each of many people, and a question for each. No
// first name or surname is one person's alone, so no single word finds a fact.
func generatePeople(n int) (facts, questions []string) {
	random, forms := rand.New(rand.NewPCG(4, 4)), strings.Split(attributes, "\n")
	names := make([]string, 300)
	for i := range names {
		names[i] = capital(invent(random) + invent(random)[:2])
	}
	for _, pair := range random.Perm(150 * 150) {
		person := names[pair/150] + " " + names[150+pair%150]
		for _, form := range forms[:min(len(forms), n-len(facts))] {
			fact, question, _ := strings.Cut(form, "|")
			facts, questions = append(facts, fmt.Sprintf(fact, person, capital(invent(random)))), append(questions, fmt.Sprintf(question, person))
		}
	}
	return facts, questions
}

// years is a data folder with years of facts and messages in it.
type years struct {
	*hone
	facts, questions []string
}

// measureYears asks a full folder about single facts, beside an empty one.
func measureYears(ctx context.Context, b *bench) ([]row, error) {
	empty, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	full, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	y := years{hone: full}
	y.facts, y.questions = generatePeople(b.facts())
	messages, start := generateMessages(b.messages()), time.Now()
	if err := y.addMessages(ctx, messages); err != nil {
		return nil, err
	}
	rows := []row{newRow("years.import", "Import of "+commas(len(messages))+" messages", "s", time.Since(start).Seconds())}
	if err := y.addFacts(ctx, y.facts); err != nil {
		return nil, err
	}
	for _, measure := range []func(context.Context, *hone) ([]row, error){y.measureFinding, y.measureCommands, y.measureServing, y.measureVectors} {
		more, err := measure(ctx, empty)
		if rows = append(rows, more...); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// pick spreads the rounds over all the facts and their forms.
func (y years) pick(round int) int { return round * 7919 % len(y.facts) }

func (y years) measureFinding(ctx context.Context, _ *hone) ([]row, error) {
	asked, found, largest := min(200, len(y.facts)), 0, 0
	for round := range asked {
		s, err := y.ask(ctx, y.questions[y.pick(round)])
		if err != nil {
			return nil, err
		}
		if largest = max(largest, len(s.request)); bytes.Contains(s.request, []byte(y.facts[y.pick(round)])) {
			found++
		}
	}
	return []row{
		newRow("years.found", "Questions whose one fact of "+commas(len(y.facts))+" is in the prompt", "%", 100*float64(found)/float64(asked)).atLeast(100),
		newRow("years.request", "Largest of those requests", size, float64(largest)).atMost(10_000),
	}, nil
}

func (y years) measureCommands(ctx context.Context, _ *hone) ([]row, error) {
	times, err := interleave(y.bench.runs, []bool{false, true}, func(edit bool, round int) (sample, error) {
		if edit {
			if err := appendFile(y.path("memory", "entities.md"), fmt.Sprintf("- Locker %d is free.\n", round)); err != nil {
				return sample{}, err
			}
		}
		return y.ask(ctx, y.questions[y.pick(round)])
	})
	if err != nil {
		return nil, err
	}
	return []row{newRow("years.ask", "One-shot question", millis, times[0]), newRow("years.edit", "The same after a line is added by hand", millis, times[1])}, nil
}

// serveQuestions returns the median turn of each Hone and, on Linux, the highest resident memory of the last.
func (y years) serveQuestions(ctx context.Context, hones ...product) (times []float64, peak float64, err error) {
	before := len(y.bench.cleanups)
	defer func() { err = errors.Join(err, y.bench.unwind(before)) }() // a folder has one server at a time
	servers, err := serveAll(ctx, hones...)
	if err != nil {
		return nil, 0, err
	}
	times, err = interleave(y.bench.runs, servers, func(s *server, round int) (sample, error) {
		turn, err := s.turn(ctx, y.questions[y.pick(round)])
		return turn, errors.Join(err, sleep(ctx, pace/10))
	})
	if err == nil && runtime.GOOS == "linux" {
		peak, err = servers[len(servers)-1].mebibytes("VmHWM")
	}
	return times, peak, err
}

func (y years) measureServing(ctx context.Context, empty *hone) ([]row, error) {
	times, peak, err := y.serveQuestions(ctx, empty, y.hone)
	stored, sizeErr := fileSize(y.path("sessions.db"))
	if err = errors.Join(err, sizeErr); err != nil {
		return nil, err
	}
	ratio := newRow("years.factor", "Server turn, full over empty", factor, times[1]/times[0])
	if y.bench.scale <= 1 {
		ratio = ratio.atMost(3)
	}
	return []row{
		newRow("years.turn", "Server turn with such a question", millis, times[1]), ratio,
		newRow("years.peak", "Server's highest resident memory", mib, peak), newRow("years.stored", "Database", mib, stored/(1<<20)),
	}, nil
}

// measureVectors has everything embedded by a stand-in of 384 dimensions, which shows cost and not quality.
func (y years) measureVectors(ctx context.Context, _ *hone) ([]row, error) {
	var embedded atomic.Int64
	if err := y.bench.startRandomEmbedder(&embedded).equip(y.hone); err != nil {
		return nil, err
	}
	if _, _, err := y.run(ctx, "", "reflect"); err != nil {
		return nil, err
	}
	if all := int64(len(y.facts) + y.bench.messages()); embedded.Load() < all*99/100 { // a text that repeats is sent once
		return nil, fmt.Errorf("hone embedded %d of %d texts", embedded.Load(), all)
	}
	times, err := interleave(y.bench.runs, []years{y}, func(y years, round int) (sample, error) { return y.ask(ctx, y.questions[y.pick(round)]) })
	if err != nil {
		return nil, err
	}
	served, peak, err := y.serveQuestions(ctx, y.hone)
	stored, sizeErr := fileSize(y.path("sessions.db"))
	if err = errors.Join(err, sizeErr); err != nil {
		return nil, err
	}
	return []row{
		newRow("years.vector_ask", "With vectors: one-shot question", millis, times[0]),
		newRow("years.vector_turn", "With vectors: server turn", millis, served[0]),
		newRow("years.vector_peak", "With vectors: server's highest resident memory", mib, peak),
		newRow("years.vector_stored", "With vectors: database", mib, stored/(1<<20)),
	}, nil
}

// startRandomEmbedder gives each text a vector that depends on the text alone, and keeps none.
func (b *bench) startRandomEmbedder(count *atomic.Int64) *embedder {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		count.Add(int64(len(request.Input)))
		items := make([]object, len(request.Input))
		for i, text := range request.Input {
			random, vector := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(text)))), make([]int, 384)
			for j := range vector {
				vector[j] = random.IntN(199) - 99
			}
			items[i] = object{"index": i, "embedding": vector}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"data": items}) // Hone reports a broken reply
	}))
	b.later(func() error { server.Close(); return nil })
	return &embedder{model: "random", url: server.URL}
}
