package core_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"hone/core"
	"hone/data"
	"hone/llm"
	"hone/llm/llmtest"
)

// synonyms is an embedding model to which a vessel is a canoe. Padding sets its dimensions apart from another's.
type synonyms struct {
	padding int
	texts   []string
	before  func() error
}

func (e *synonyms) Embed(_ context.Context, texts []string) (vectors [][]float32, usage llm.Usage, err error) {
	if e.before != nil {
		err = e.before()
	}
	for _, text := range texts {
		vectors = append(vectors, append(make([]float32, e.padding), llmtest.Vector(strings.ReplaceAll(text, "vessel", "canoe"))...))
	}
	e.texts = append(e.texts, texts...)
	return vectors, usage, err
}

func (w *world) embedWith(name string, model *synonyms) *synonyms {
	models := w.Models()
	models.Embedding = core.Embedding{Embedder: model, Name: name}
	w.SetModels(models)
	return model
}

func (w *world) recallsLeak(request string, want bool) {
	const part = "leaks"
	w.t.Helper()
	if w.say("", request); strings.Contains(w.lastPrompt(), part) != want {
		w.t.Errorf("%q in the prompt: %v\n%s", part, !want, w.lastPrompt())
	}
}

func (w *world) count(query string) int { return must(data.One[int](w.DB.Store, query)) }

func TestMeaningIsIndexedInTheBackgroundAndAgainForANewModel(t *testing.T) {
	w := newWorld(t, scripted)
	w.Learning.Enabled = false
	w.embedWith("first", &synonyms{})
	w.say("", "My canoe leaks.")
	w.recallsLeak("My vessel?", false)
	w.pass(time.Minute)
	w.recallsLeak("My vessel?", true)
	w.recallsLeak("Describe quantum tunnelling", false)
	w.say("", "My canoe squeaks.") // its page of sketches is one that the searches above have kept
	w.pass(time.Minute)
	if w.say("", "And my vessel?"); !strings.Contains(w.lastPrompt(), "squeaks") {
		t.Errorf("the prompt is\n%s", w.lastPrompt())
	}

	for i, name := range []string{"second", "third", "third"} { // the last keeps its name and changes its dimensions
		w.embedWith(name, &synonyms{padding: 500 + i})
		w.recallsLeak("Does the canoe float?", true)
		w.pass(time.Minute)
		w.recallsLeak("My vessel"+strings.Repeat("?", i+2), true)
	}
	if spaces := w.count(`SELECT count(DISTINCT space) FROM vectors`); spaces != 2 {
		t.Errorf("vectors of %d models are kept", spaces)
	}
}

func TestEmbeddingResumesAfterAnOutageAndSendsNoSecret(t *testing.T) {
	w := newWorld(t, scripted)
	w.Learning.Enabled = false
	w.say("", "My password for the bank is hunter2000.")
	for i := range 20 {
		w.say("", fmt.Sprintf("I own stamp %d.", i))
	}
	model := w.embedWith("model", &synonyms{})
	model.before = func() error {
		if w.count(`SELECT count(*) FROM vectors`) > 0 {
			return errors.New("connection refused")
		}
		return nil
	}
	items, problems, err := w.Search(t.Context(), data.Scope{}, "stamp 19", 1)
	if len(items) != 1 || items[0].Text != "I own stamp 19." || len(problems) != 1 || err != nil {
		t.Fatalf("during the outage: %+v, %v, %v", items, problems, err)
	}
	model.before = nil
	w.pass(time.Hour)
	if _, problems, _ = w.Search(t.Context(), data.Scope{}, "stamp", 1); len(problems) > 0 || w.count(`SELECT count(*) FROM vectors`) != 41 {
		t.Errorf("after it: %v, and %d vectors", problems, w.count(`SELECT count(*) FROM vectors`))
	}
	if sent := strings.Join(model.texts, "\n") + "\n"; strings.Contains(sent, "hunter2000") || strings.Count(sent, "stamp 0.") != 1 {
		t.Errorf("the model was sent\n%s", sent)
	}
}

func TestADeletedMessageLeavesNoVectorEvenWhileItIsEmbedded(t *testing.T) {
	w := newWorld(t, scripted)
	w.Learning.Enabled = false
	w.say("", "My canoe leaks.")
	w.say("", "My canoe is red.")
	model := w.embedWith("model", &synonyms{})
	model.before = func() error {
		if w.count(`SELECT count(*) FROM spaces`) == 0 {
			return nil
		}
		return w.DB.Exec(`UPDATE messages SET text = '' WHERE id = 1`)
	}
	found := func() string {
		items, _, err := w.Search(t.Context(), data.Scope{}, "My vessel", 1)
		return fmt.Sprint(items, err)
	}
	if got := found(); !strings.Contains(got, "is red") || w.count(`SELECT count(*) FROM vectors`) != 3 {
		t.Errorf("found %s, with %d vectors", got, w.count(`SELECT count(*) FROM vectors`))
	}
	if err := w.DB.Exec(`DELETE FROM messages WHERE id = 3`); err != nil {
		t.Fatal(err)
	}
	if left := w.count(`SELECT (SELECT count(*) FROM vectors) + (SELECT count(*) FROM messages_index) + (SELECT count(signs) FROM sketches)`); left != 4 || strings.Contains(found(), "is red") {
		t.Errorf("%d rows are left, and a search finds %s", left, found())
	}
}

func TestASessionIsRefusedToAnotherScope(t *testing.T) {
	w := newWorld(t, scripted)
	turn, guest := w.say("mine", "My canoe is called Petunia.").Turn, data.Scope{Person: "guest"}
	_, handleErr := w.Handle(t.Context(), core.Input{Session: "mine", Scope: guest, Text: "hi"}, ignore)
	_, _, explainErr := w.Explain(guest, turn)
	if !errors.Is(handleErr, data.ErrNotFound) || !errors.Is(explainErr, data.ErrNotFound) || len(must(w.Trace(guest, "mine")))+len(must(w.DB.For(guest).Sessions(9))) > 0 {
		t.Errorf("got %v and %v", handleErr, explainErr)
	}
	must(w.Handle(t.Context(), core.Input{Scope: guest, Text: "What is the canoe called?"}, ignore))
	if strings.Contains(w.lastPrompt(), "Petunia") {
		t.Error("a guest's prompt holds the owner's message")
	}
}

func TestALongSessionRecallsWhatHasLeftItsWindow(t *testing.T) {
	w := newWorld(t, scripted)
	w.Learning.Enabled = false
	w.say("long", "My canoe is called Petunia.")
	for range 6 {
		w.say("long", strings.Repeat("Some filler for the window. ", 250))
	}
	if w.say("long", "What is the canoe called?"); !strings.Contains(w.lastPrompt(), `user "My canoe is called Petunia."`) {
		t.Errorf("got %.300s", w.lastPrompt())
	}
}
