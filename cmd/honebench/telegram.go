package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"hone/facades/telegram/telegramtest"
	"hone/llm/llmtest"
)

const (
	ownerID = 1
	// steadyGap keeps all chats together under Telegram's 30 messages a second.
	steadyGap = 50 * time.Millisecond
)

// bot is Hone behind a Bot API that keeps Telegram's real pace.
type bot struct {
	*hone
	api *telegramtest.Server
}

// installBot replaces the usual scripted model's chat replies with those of script.
func (b *bench) installBot(ctx context.Context, script func(llmtest.Call) llmtest.Response) (*bot, error) {
	h, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	if err := h.rescriptChat(script); err != nil {
		return nil, err
	}
	api, err := telegramtest.Start(time.Second)
	if err != nil {
		return nil, err
	}
	b.later(func() error { api.Close(); return nil })
	h.env = append(h.env, "HONE_TELEGRAM_API="+api.URL, "HONE_TELEGRAM_TOKEN="+telegramtest.Token)
	return &bot{h, api}, nil
}

// pair has each person send a code, which the server reads when it runs.
func (t *bot) pair(ctx context.Context, role string, first, last int64) error {
	for id := first; id <= last; id++ {
		var made struct{ Code string }
		if err := t.query(ctx, &made, "pair", role); err != nil {
			return err
		}
		t.api.Say(telegramtest.Post{From: id, Text: made.Code})
	}
	return nil
}

func until(ctx context.Context, what string, done func() bool) error {
	for deadline := time.Now().Add(3 * time.Minute); !done(); {
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		} else if time.Now().After(deadline) {
			return errors.New("gave up waiting for " + what)
		}
	}
	return nil
}

// withoutNotes is a message without what Hone put before it.
func withoutNotes(text string) string {
	if i := strings.LastIndex(text, "]\n\n"); i >= 0 {
		return text[i+3:]
	}
	return text
}

// measureTelegram measures a server with a bot: at rest, and from an update to its reply's acceptance.
func measureTelegram(ctx context.Context, b *bench) ([]row, error) {
	t, err := b.installBot(ctx, func(call llmtest.Call) llmtest.Response {
		return llmtest.Response{Text: "Heard: " + withoutNotes(call.Last())}
	})
	if err != nil {
		return nil, err
	}
	server, err := t.serve(ctx)
	if err = errors.Join(err, t.pair(ctx, "owner", ownerID, ownerID)); err != nil {
		return nil, err
	}
	rows, err := t.idle(ctx, server)
	if err != nil {
		return nil, err
	}
	alone, err := t.replyTimes(ctx, slices.Repeat([]int64{ownerID}, warmUps+b.runs), time.Second)
	if err != nil {
		return nil, err
	}
	var chats []int64
	for id := range int64(max(b.scaled(200), 2)) {
		chats = append(chats, ownerID+id)
	}
	before := len(t.api.Sent(0))
	err = t.pair(ctx, "guest", chats[1], chats[len(chats)-1])
	if err = errors.Join(err, until(ctx, "the welcomes", func() bool { return len(t.api.Sent(0)) >= before+len(chats)-1 })); err != nil {
		return nil, err
	}
	steady, steadyErr := t.replyTimes(ctx, chats, steadyGap)
	together, err := t.replyTimes(ctx, chats, 0)
	if err = errors.Join(steadyErr, err); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("Update to reply, %d chats", len(chats))
	return append(rows,
		newRow("telegram.one", "Update to reply, 1 chat", millis, medianMillis(alone[warmUps:])),
		newRow("telegram.steady", name+", 20 messages a second", millis, medianMillis(steady)),
		newRow("telegram.together", name+" at once", millis, medianMillis(together)),
		newRow("telegram.together_last", name+" at once, the last", millis, slices.Max(together).Seconds()*1000),
		newRow("telegram.refused", "Calls that the Bot API refused", counted, float64(len(t.api.Breaches()))).atMost(0),
	), nil
}

// replyTimes writes to each chat in turn, a gap apart, and returns how long each reply took.
func (t *bot) replyTimes(ctx context.Context, chats []int64, gap time.Duration) ([]time.Duration, error) {
	if err := sleep(ctx, time.Second); err != nil { // so that earlier messages do not count against the pace
		return nil, err
	}
	texts, said, times := make([]string, len(chats)), make([]time.Time, len(chats)), make([]time.Duration, len(chats))
	topics, before := requests(), len(t.api.Sent(0))
	for i, chat := range chats {
		texts[i], said[i] = fmt.Sprintf("%s (%d)", topics[i%len(topics)], before+i), time.Now()
		t.api.Say(telegramtest.Post{From: chat, Text: texts[i]})
		if err := sleep(ctx, gap); err != nil {
			return nil, err
		}
	}
	return times, until(ctx, "the replies", func() bool {
		sent := t.api.Sent(0)[before:]
		for i, text := range texts {
			at := slices.IndexFunc(sent, func(m telegramtest.Message) bool {
				return m.Chat == chats[i] && strings.HasPrefix(m.Text, "Heard: ") && strings.Contains(m.Text, text)
			})
			if at < 0 {
				return false
			}
			times[i] = sent[at].At.Sub(said[i])
		}
		return true
	})
}

// idle watches a paired server that nobody writes to, for two seconds a run. Only Linux has these rows.
func (t *bot) idle(ctx context.Context, s *server) ([]row, error) {
	if err := until(ctx, "the pairing", func() bool { return len(t.api.Sent(0)) > 0 }); err != nil || runtime.GOOS != "linux" {
		return nil, err
	}
	span := time.Duration(2*t.bench.runs) * time.Second
	restErr := sleep(ctx, idleTime)
	before, beforeErr := s.processorTime()
	spanErr := sleep(ctx, span)
	after, afterErr := s.processorTime()
	rows, err := idleMemory(ctx, newRow, []*server{s}, "telegram.idle", "Idle server with a bot")
	for i := range rows {
		rows[i].Target = ""
	}
	name := fmt.Sprintf("Idle server with a bot, processor time in %.0f s", span.Seconds())
	return append(rows, newRow("telegram.idle_cpu", name, millis, after-before)), errors.Join(restErr, beforeErr, spanErr, afterErr, err)
}

// processorTime is in milliseconds. The kernel counts it in steps of 10.
func (s *server) processorTime() (float64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, userErr := strconv.ParseFloat(fields[11], 64)
	system, systemErr := strconv.ParseFloat(fields[12], 64)
	return 10 * (user + system), errors.Join(userErr, systemErr)
}
