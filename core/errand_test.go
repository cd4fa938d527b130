package core

import (
	"slices"
	"testing"
)

func TestCallBesideAQuestionDoesNotEndIt(t *testing.T) {
	var shown []EventKind
	show := onlyQuestions(func(e Event) { shown = append(shown, e.Kind) })
	show(Event{Kind: Stepping, Step: &Step{ID: 1}})
	show(Event{Kind: Asking, Step: &Step{ID: 2}})
	if show(Event{Kind: Stepped, Step: &Step{ID: 1}}); !slices.Equal(shown, []EventKind{Accepted, Asking}) {
		t.Fatalf("got %v", shown)
	}
	if show(Event{Kind: Stepping, Step: &Step{ID: 2}}); !slices.Equal(shown[2:], []EventKind{Joined}) {
		t.Errorf("got %v", shown)
	}
}
