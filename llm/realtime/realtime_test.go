package realtime_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"hone/llm"
	"hone/llm/openai"
	"hone/llm/realtime"
	fake "hone/llm/realtime/realtimetest"
)

// talk is a session with a scripted server, and the events so far.
type talk struct {
	*testing.T
	realtime.Session
	protocol string
	server   *fake.Server
	events   []realtime.Event
}

var setup = realtime.Setup{
	Instructions: "Be brief.",
	Tools: []llm.ToolSpec{
		{Name: "delegate", Schema: json.RawMessage(`{"$schema":"x","type":"object","additionalProperties":false,"required":["task"],"properties":{
			"task":{"type":"string","description":"what"},"tags":{"type":["null","array"],"items":{"type":"integer","enum":[1,2]}}}}`)},
		{Name: "status", Schema: json.RawMessage(`{"type":"object","properties":{}}`)},
	},
}

func provider(protocol, url, key, voice string) realtime.Provider {
	e := llm.Endpoint{Provider: protocol, Model: "scripted", BaseURL: url + "/v1", APIKey: key}
	switch client := openai.New(e); protocol {
	case "openai":
		return realtime.OpenAI{Endpoint: e, Voice: voice}
	case "gemini":
		e.BaseURL = url + "/v1beta/openai"
		return realtime.Gemini{Endpoint: e, Voice: voice}
	default:
		return realtime.Chain{Transcriber: client, Speaker: client, SpeechModel: "chain/speech", Voice: "alloy", Window: 8192, Model: llm.NewChain(llm.Link{Name: e.Name(), Model: client})}
	}
}

// each tells a story in the protocols named, or in all. A cue that has no reply is said back.
func each(t *testing.T, heard []string, replies map[string]fake.Reply, story func(*talk), protocols ...string) {
	t.Parallel()
	if len(protocols) == 0 {
		protocols = fake.Protocols()
	}
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			server, err := fake.Start(fake.Script{Heard: heard, Jitter: time.Millisecond, Reply: func(cue fake.Cue) fake.Reply {
				if reply, found := replies[cue.Text]; found {
					return reply
				}
				return fake.Reply{Say: cue.Tool + cue.Text}
			}})
			if err != nil {
				t.Fatal(err)
			}
			defer server.Close()
			c := &talk{T: t, protocol: protocol, server: server}
			c.dial(setup)
			story(c)
			if refused := server.Got().Refused; len(refused) > 0 {
				t.Errorf("the server refused: %q", refused)
			}
		})
	}
}

func (c *talk) dial(s realtime.Setup) {
	session, err := provider(c.protocol, c.server.URL, fake.Key, "").Dial(c.Context(), s)
	if err != nil {
		c.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = session.Close() })
	c.Cleanup(func() { watchdog.Stop() })
	c.Session, c.events = session, nil
}

func (c *talk) hear(sounds ...[]byte) {
	for piece := range slices.Chunk(slices.Concat(sounds...), 514) {
		if err := c.Hear(piece); err != nil {
			c.Fatal(err)
		}
	}
}

var word, quiet = fake.Tone(300 * time.Millisecond), fake.Silence(2500 * time.Millisecond)

// until reads up to an event of a kind.
func (c *talk) until(kind realtime.Kind) realtime.Event {
	c.Helper()
	for {
		e, err := c.Next()
		if c.events = append(c.events, e); err != nil || e.Kind == realtime.Trouble && kind != realtime.Trouble {
			c.Fatalf("waiting for kind %d after %q: %v %s", kind, c.text(realtime.Said), err, e.Text)
		} else if e.Kind == kind {
			return e
		}
	}
}

// answered reads to the end of the turn in which some words are said.
func (c *talk) answered(words string) {
	c.Helper()
	for c.until(realtime.TurnEnded); !strings.Contains(c.text(realtime.Said), words); {
		c.until(realtime.TurnEnded)
	}
}

func (c *talk) text(kind realtime.Kind) (text string) {
	for _, e := range c.events {
		if e.Kind == kind {
			text += e.Text
		}
	}
	return text
}

func (c *talk) audio() (pcm []byte) {
	for _, e := range c.events {
		pcm = append(pcm, e.PCM...)
	}
	return pcm
}

func (c *talk) ended() (err error) {
	for err == nil {
		var e realtime.Event
		e, err = c.Next()
		c.events = append(c.events, e)
	}
	return err
}

func TestSpeechIsAnsweredWithEverySampleInOrder(t *testing.T) {
	reply := fake.Reply{Say: "Good morning. It is a fine day.", PCM: make([]byte, 20_002)}
	for i := range reply.PCM {
		reply.PCM[i] = byte(i * i >> 3)
	}
	each(t, []string{"Hello there"}, map[string]fake.Reply{"Hello there": reply}, func(c *talk) {
		c.hear(quiet, word, quiet)
		c.answered("fine day.")
		if c.text(realtime.Heard) != "Hello there" || c.text(realtime.Said) != reply.Say || !bytes.Equal(c.audio(), reply.PCM) {
			c.Errorf("heard %q, and said %q in %d bytes", c.text(realtime.Heard), c.text(realtime.Said), len(c.audio()))
		}
		if !slices.ContainsFunc(c.events, func(e realtime.Event) bool {
			return e.Attempt.Model == c.protocol+"/scripted" && e.Attempt.Usage.Output > 0
		}) {
			c.Error("no usage was reported")
		}
		if c.protocol == "chain" && !slices.ContainsFunc(c.events, func(e realtime.Event) bool {
			return e.Attempt.Model == "chain/scripted" && e.Attempt.Usage == llm.Usage{Input: llm.EstimateTokens("Hello there")}
		}) {
			c.Error("transcription was not counted")
		}
		if got := c.server.Got(); !bytes.Contains(got.Audio, word) || got.Setups[0].Instructions != "Be brief." || len(got.Setups[0].Tools) != 2 {
			c.Errorf("the server got %d bytes, and %+v", len(got.Audio), got.Setups)
		}
	})
}

func TestModelGoesOnOnceAllCallsAreAnsweredAndOnlyThenHearsANote(t *testing.T) {
	calls := []llm.ToolCall{{Name: "delegate", Args: `{"task":"count"}`}, {Name: "status"}}
	each(t, []string{"count"}, map[string]fake.Reply{"count": {Say: "On it.", Calls: calls}}, func(c *talk) {
		c.hear(word, quiet)
		first, second := c.until(realtime.Called).Call, c.until(realtime.Called).Call
		_ = c.Tell("It is nine.")
		_ = c.Answer("unknown", "dropped")
		_ = c.Answer(first.ID, " begun")
		_ = c.Answer(first.ID, " twice")
		_ = c.Answer(second.ID, " working")
		c.answered("It is nine.")
		want := []fake.Cue{{Text: "count"}, {Tool: "status", Text: " working"}, {Text: "It is nine."}}
		if cues := c.server.Got().Cues; first.Name != "delegate" || first.Args != calls[0].Args || !slices.Equal(cues, want) {
			c.Errorf("after the call %+v the model was given %q", first, cues)
		}
	})
}

func TestNoteWaitsForTheOwnerAndMuteEndsTheirSpeech(t *testing.T) {
	each(t, []string{"first"}, nil, func(c *talk) {
		if c.hear(word); c.protocol != "gemini" {
			c.until(realtime.SpeechStarted)
		}
		_ = c.Tell("second")
		_ = c.Pause()
		c.answered("second")
		if cues := c.server.Got().Cues; !slices.Equal(cues, []fake.Cue{{Text: "first"}, {Text: "second"}}) || c.text(realtime.Said) != "firstsecond" {
			c.Errorf("the model was given %q, and said %q", cues, c.text(realtime.Said))
		}
	})
}

var story = map[string]fake.Reply{"a story": {Say: "Once upon a time there lived a king.", PCM: fake.Tone(2 * time.Second), Hold: true}}

func (c *talk) hearStory() (utterance string) {
	for c.hear(word, quiet); len(c.audio()) < len(story["a story"].PCM); {
		utterance = c.until(realtime.Audio).Utterance
	}
	return utterance
}

// told returns what the model has learned of an interruption.
func (c *talk) told() string {
	got := c.server.Got()
	if history := got.Setups[len(got.Setups)-1].History; c.protocol == "chain" {
		return history[len(history)-1].Text
	}
	return strings.Join(got.Cuts, "|")
}

func TestSpeakingOverTheModelTellsItHowMuchWasHeard(t *testing.T) {
	each(t, []string{"a story", "enough"}, story, func(c *talk) {
		utterance := c.hearStory()
		c.hear(word)
		c.until(realtime.SpeechStarted)
		_ = c.Interrupted(utterance, time.Second)
		c.hear(quiet)
		c.answered("enough")
		want := map[string]string{"openai": "1000", "gemini": `this much: "Once upon a time"]`, "chain": "Once upon a time"}[c.protocol]
		if !strings.HasSuffix(c.told(), want) || c.text(realtime.Heard) != "a storyenough" {
			c.Errorf("the model was told %q, and heard %q", c.told(), c.text(realtime.Heard))
		}
	})
}

func TestPlaybackStoppedByHandEndsTheReply(t *testing.T) {
	each(t, []string{"a story"}, story, func(c *talk) {
		_ = c.Interrupted("unknown", 0)
		_ = c.Interrupted(c.hearStory(), time.Hour)
		_ = c.Tell("next")
		if c.answered("next"); c.told() != map[string]string{"openai": "2000", "chain": story["a story"].Say}[c.protocol] {
			c.Errorf("the model was told %q", c.told())
		}
	}, "openai", "chain") // realtime.Gemini cannot be stopped; its audio is dropped
}

func TestConversationResumesAfterADropAndAfterTheTimeLimit(t *testing.T) {
	each(t, nil, nil, func(c *talk) {
		again := setup
		again.History = []llm.Message{{Role: llm.User, Text: "My cat is Bo."}, {Role: llm.Tool, Text: "left out"}, {Role: llm.Assistant, Text: "Noted."}}
		again.Resume = "expired"
		for i, end := range []func(){c.server.Drop, c.server.Expire, nil} {
			c.dial(again)
			_ = c.Tell("hello")
			if c.answered("hello"); c.protocol == "gemini" {
				again.Resume = c.until(realtime.Resumable).Text
			}
			setups := c.server.Got().Setups
			got, resumed := setups[len(setups)-1], c.protocol == "gemini" && i > 0
			if (got.Resume != "") != resumed || resumed == (len(got.History) > 1 && got.History[0].Text+got.History[1].Text == "My cat is Bo.Noted.") {
				c.Fatalf("connection %d began with %+v", i, got)
			} else if end == nil || c.protocol == "chain" {
				break
			}
			go end()
			if err := c.ended(); !realtime.Reconnect(err) {
				c.Fatalf("connection %d ended with: %v", i, err)
			}
		}
		if _ = c.Close(); realtime.Reconnect(c.ended()) {
			c.Error("a closed session asks to reconnect")
		}
	})
}

func TestGeminiFinishesItsTurnBeforeItLeavesAndDropsCancelledCalls(t *testing.T) {
	each(t, []string{"count", "no"}, map[string]fake.Reply{"count": {Calls: []llm.ToolCall{{Name: "status"}}}}, func(c *talk) {
		c.hear(word, quiet)
		call := c.until(realtime.Called).Call
		c.server.Expire()
		c.hear(word)
		c.until(realtime.SpeechStarted)
		_ = c.Answer(call.ID, "late")
		c.hear(quiet)
		if err := c.ended(); !realtime.Reconnect(err) || c.text(realtime.Said) != "no" || c.events[len(c.events)-2].Text == "" {
			c.Errorf("it said %q, and ended with: %v", c.text(realtime.Said), err)
		}
	}, "gemini")
}

func TestWrongKeyIsNamedAndNeverShown(t *testing.T) {
	each(t, nil, nil, func(c *talk) {
		session, err := provider(c.protocol, c.server.URL, "sk-wrong-key", "").Dial(c.Context(), setup)
		var told string
		if err != nil {
			told = err.Error()
		} else {
			c.Session = session
			c.hear(word, quiet)
			told = c.until(realtime.Trouble).Text
		}
		if realtime.Reconnect(err) || !strings.Contains(told, "Check the key") || strings.Contains(told, "sk-wrong") {
			c.Error(told)
		}
	})
}

func TestWrongVoiceOrAddressIsNamed(t *testing.T) {
	t.Parallel()
	server, err := fake.Start(fake.Script{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for _, protocol := range []string{"openai", "gemini"} {
		for url, want := range map[string]string{server.URL: "Nobody", server.URL + "/elsewhere": "404"} {
			_, err := provider(protocol, url, fake.Key, "Nobody").Dial(t.Context(), setup)
			if err == nil || realtime.Reconnect(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "voice_name") {
				t.Errorf("%s: %v", protocol, err)
			}
		}
	}
}

func TestChainKeepsTheWordsWhenSpeechFailsAndForgetsWhatDoesNotFit(t *testing.T) {
	each(t, []string{"[BLANK_AUDIO]", "One. Two."}, nil, func(c *talk) {
		chain := provider("chain", c.server.URL, fake.Key, "").(realtime.Chain)
		chain.Speaker = provider("chain", c.server.URL+"/elsewhere", fake.Key, "").(realtime.Chain).Speaker
		long := setup
		for range 100 {
			long.History = append(long.History, llm.Message{Role: llm.User, Text: strings.Repeat("word ", 200)}, llm.Message{Role: llm.Assistant, Text: "Yes."})
		}
		c.Session, _ = chain.Dial(c.Context(), long)
		c.hear(word, quiet, word, quiet)
		if noise := c.until(realtime.Heard).Text; noise != "" {
			c.Errorf("it heard %q in a noise", noise)
		}
		trouble, kept := c.until(realtime.Trouble).Text, c.server.Got().Setups[0].History
		if !strings.Contains(trouble, "speech_model") || c.text(realtime.Said) != "One. Two." || len(kept) < 10 || len(kept) > 80 || kept[0].Role != llm.User {
			c.Errorf("said %q after %d messages, with: %s", c.text(realtime.Said), len(kept), trouble)
		}
	}, "chain")
}
