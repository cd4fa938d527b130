package voice_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"hone/core/voice"
	"hone/data"
	"hone/llm"
	"hone/llm/realtime"
)

const count = "one two three four five six seven eight nine ten"

func TestOnlyWhatWasHeardOfAnInterruptedAnswerIsKept(t *testing.T) {
	w := newWorld(t)
	w.ownerSays("Hello.")
	w.modelSays("Hi.")
	w.ownerSays("Count.")
	w.generates(count, 4)
	w.generates("Never played.", 1)
	w.events <- realtime.Event{Kind: realtime.TurnEnded}
	w.ownerSays("Stop.")
	w.until("playback is stopped", func() bool { return w.screen.has("clear") })
	w.call.Cleared(3 * realtime.Rate)
	if got := next(t, w.cuts) + ", " + next(t, w.cuts); got != "u2 2s, u3 0s" {
		t.Errorf("the provider was told %s", got)
	}
	w.modelSays("Stopped.")
	w.stores("user/user: Count.\nassistant/model: one two three four five…\nuser/user: Stop.\nassistant/model: Stopped.\n")
}

func TestAudioThatComesAfterAnInterruptionIsNotPlayed(t *testing.T) {
	w := newWorld(t)
	w.ownerSays("Count.")
	w.generates(count, 1) // the words have run ahead of the audio
	w.call.Type("Enough, " + secret)
	w.events <- realtime.Event{Kind: realtime.Audio, Utterance: "u1", PCM: make([]byte, 100)}
	w.events <- realtime.Event{Kind: realtime.TurnEnded}
	w.wants(next(t, w.notes), "Enough, [redacted]")
	w.call.Cleared(realtime.Rate)
	w.modelSays("Fine.") // which waits for an exact count of samples
	w.stores("assistant/model: one two three…\nuser/user: Enough, [redacted]\nassistant/model: Fine.\n")
}

func TestALateTranscriptKeepsItsPlace(t *testing.T) {
	w := newWorld(t)
	w.events <- realtime.Event{Kind: realtime.SpeechStarted}
	w.delegates("Count.")
	w.events <- realtime.Event{Kind: realtime.TurnEnded}
	w.stores("The answer is 42.")
	w.events <- realtime.Event{Kind: realtime.Heard, Text: "Count the ferries."}
	if len(w.notes) > 0 {
		t.Error("the result did not wait for the answer")
	}
	w.modelSays("On it.")
	if text := w.transcript(session); !strings.HasPrefix(text, "user/user: Count the ferries.\nassistant/model: On it.\n") {
		t.Errorf("the transcript is:\n%s", text)
	}
	if found := must(w.Agent.Conversations(data.Scope{}, "ferries", data.Paging{})).Items; len(found) != 1 {
		t.Errorf("a search finds %v", found)
	}
}

func TestADroppedProviderResumesWithItsContext(t *testing.T) {
	w := newWorld(t)
	w.events <- realtime.Event{Kind: realtime.Resumable, Text: "token"}
	w.ownerSays("Count the ferries.")
	w.delegates("Count.")
	w.modelSays("On it.")
	result := next(t, w.notes)
	w.failure <- &llm.Error{Kind: llm.Cut}
	w.provider = next(t, w.dialled)
	w.wants(fmt.Sprint(w.setup.History), "Count the ferries.")
	if again := next(t, w.notes); again != result || w.setup.Resume != "token" || !w.screen.has("reconnecting") {
		t.Errorf("it resumed from %q, and was told %q", w.setup.Resume, again)
	}
	w.failure <- &llm.Error{Kind: llm.Auth}
	if err := next(t, w.ended); llm.KindOf(err) != llm.Auth {
		t.Errorf("a refused key gave %v", err)
	}
}

func TestAResultThatWasMissedIsSpokenOnceOnResuming(t *testing.T) {
	w := newWorld(t)
	w.ownerSays("Count.")
	w.generates(count, 4)
	w.events <- realtime.Event{Kind: realtime.TurnEnded}
	w.until("the answer is whole", func() bool { return w.screen.has("end") })
	w.call.Played(realtime.Rate)
	must(0, w.hangUp())
	w.stores("assistant/model: one two…\n")
	must(w.Send(t.Context(), session, "Count."))
	w.stores("The answer is 42.")

	w.connect()
	w.wants(next(t, w.notes), "The answer is 42.")
	w.modelSays("It is 42.")
	before := w.ended
	w.connect()
	if err := next(t, before); !errors.Is(err, voice.ErrMoved) {
		t.Errorf("the older call ended with %v", err)
	}
	w.call.Type("Anything else?")
	w.wants(next(t, w.notes), "Anything else?")
	w.delegates("Count.")
	w.wants(w.transcript(w.newestTask().Session), "user/outside: Count.")
}

func TestTheOwnersPromptReplacesTheBuiltInOne(t *testing.T) {
	w := newWorld(t)
	w.wants(w.setup.Instructions, "You are the voice of Hone")
	must(0, os.WriteFile(w.Agent.DB.Home.Path(voice.PromptFile), []byte("\uFEFFSpeak like a pirate.\r\n"+secret), 0o600))
	if w.connect(); !strings.HasPrefix(w.setup.Instructions, "Speak like a pirate.\n[redacted]\n\nThis call began") {
		t.Errorf("the prompt is %q", w.setup.Instructions)
	}
}

func TestACallEndsAtTheDailyCap(t *testing.T) {
	w := newWorld(t)
	w.events <- realtime.Event{Kind: realtime.Used, Attempt: llm.Attempt{Model: "test/voice", Usage: llm.Usage{Input: 2e6}}}
	w.wants(fmt.Sprint(next(t, w.ended)), "daily cap")
	w.wants(fmt.Sprint(w.Call(t.Context(), session, &screen{}).Run()), "daily cap")
	if len(w.dialled) > 0 {
		t.Error("it dialled past the cap")
	}
}

func TestACallThatOutlivesItsSessionStoresNoOrphan(t *testing.T) {
	w := newWorld(t)
	w.ownerSays("A private matter.")
	w.generates("About that private matter.", 1)
	w.until("it is shown", func() bool { return w.screen.has("line About") })
	must(w.Agent.DeleteSession(t.Context(), data.Scope{}, session))
	w.call.Played(realtime.Rate)
	if must(0, w.hangUp()); w.transcript(session) != "" {
		t.Errorf("it kept:\n%s", w.transcript(session))
	}
}

func TestASilentCallEndsUnlessATaskIsAtWork(t *testing.T) {
	w := newWorld(t)
	w.ownerSays("Get on with it.")
	slow := w.delegates("Dawdle.")
	w.delegates("Pay the bill.")
	w.modelSays("On it.")
	next(t, w.notes)
	w.modelSays("It needs your approval.")
	w.waits(11 * time.Minute)
	select {
	case err := <-w.ended:
		t.Fatalf("it ended in the middle of a task: %v", err)
	case <-time.After(1500 * time.Millisecond): // it looks once a second
	}
	w.ownerSays("Stop the slow one.")
	w.calls("cancel_task", slow, "cancelled")
	w.until("only the question is left", func() bool { return voice.State(must(w.Agent.SpokenTasks(session))[1]) == "cancelled" })
	w.waits(11 * time.Minute)
	w.wants(fmt.Sprint(next(t, w.ended)), "10 minutes of silence")
}

func TestARequestWhoseAnswerWasMissedIsNotLeftOpenOnResuming(t *testing.T) {
	w := newWorld(t)
	w.ownerSays("Write my report.")
	w.delegates("Dawdle.")
	w.connect()
	if history := w.setup.History; len(history) != 2 || history[1].Role != llm.Assistant {
		t.Errorf("the model would take it up again: %+v", history)
	}
}
