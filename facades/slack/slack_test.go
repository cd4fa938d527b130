package slack

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"hone/core"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
	"hone/facades/slack/slacktest"
)

func start(t *testing.T, second time.Duration) (*App, *slacktest.Server) {
	api := slacktest.Start(second, strings.Fields(scopes))
	t.Cleanup(api.Close)
	db, err := data.Open(data.Home(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return &App{Token: slacktest.Token, AppToken: slacktest.AppToken, API: api.URL, DB: db, Log: slog.New(slog.DiscardHandler), Second: second}, api
}

func TestAnEnvelopeIsAcknowledgedOnlyOnceItIsTaken(t *testing.T) {
	app, api := start(t, 5*time.Millisecond)
	api.Command("U1", "D1", "memory add 1 < 2 > 0, <b> &amp; <https://example.com>")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var taken []chat.Incoming
	app.Listen(ctx, func(in chat.Incoming) error {
		if taken = append(taken, in); api.Unacknowledged() != 1 {
			t.Error("it was acknowledged before it was taken")
		}
		if len(taken) == 1 {
			return errors.New("the disk is full")
		}
		stop()
		return nil
	})
	if len(taken) != 2 || taken[0].Key != taken[1].Key || taken[0].Text != "/memory add 1 < 2 > 0, <b> & https://example.com" {
		t.Errorf("took %+v", taken)
	}
}

func TestASocketThatFallsSilentIsReplaced(t *testing.T) {
	app, api := start(t, 5*time.Millisecond)
	api.Command("U1", "D1", "before")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var last string
	app.Listen(ctx, func(in chat.Incoming) error {
		if last = in.Text; last == "/after" {
			stop()
		} else if api.Connections() == 1 {
			api.Deafen()
			api.Command("U1", "D1", "after")
		}
		return nil
	})
	if last != "/after" || api.Connections() < 2 {
		t.Errorf("%d connections brought %q", api.Connections(), last)
	}
}

func TestAnyMarkdownIsAcceptedAndKeepsItsWords(t *testing.T) {
	app, api := start(t, time.Nanosecond)
	pieces := []string{
		"word", " ", "\n", "\n\n", "**", "_", "~~", "`", "\n```\n", "\n> ", "\n- ", "\n# ", "<!channel>", "<@U1>", "&", "😀", "http://", "https://example.com/a_(b).",
		"[x](https://example.com)", "\n|a|b|\n|-|-|\n", strings.Repeat("&long ", 300),
	}
	random, squeezed := rand.New(rand.NewPCG(1, 2)), func(text string) string { return strings.Join(strings.Fields(text), "") }
	for range 300 {
		var source strings.Builder
		for range 1 + random.IntN(25) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, part := range rich.Split(rich.Markdown(source.String()), app.Rules().Limit) {
			to := core.Address{Chat: "U1"}
			ref, err := app.Send(t.Context(), to, chat.Post{Text: part})
			sent, words := api.Sent("D1"), ""
			for _, s := range part {
				words += s.Text
			}
			if err != nil || squeezed(sent[len(sent)-1].Text) != squeezed(words) {
				t.Fatalf("%q came as %q: %v", words, sent[len(sent)-1].Text, err)
			}
			if err := app.Edit(t.Context(), to, ref, chat.Post{Text: part, Unfinished: true}); err != nil {
				t.Fatalf("%q is no preview: %v", words, err)
			}
		}
	}
	if breaches := slices.Compact(api.Breaches()); breaches != nil {
		t.Errorf("Slack found %.200q", breaches)
	}
}
