// Package telegram adapts the Bot API to facades/chat, which holds everything
// that is not Telegram's own. It uses telebot for requests and types, and not its
// poller, which confirms updates before they are stored.
package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	tele "gopkg.in/telebot.v4"

	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// Name is the channel's name in addresses and accounts.
const Name = "telegram"

const (
	callTime = 30 * time.Second
	fileTime = 5 * time.Minute
)

// Bot is one Telegram bot.
type Bot struct {
	Token string
	API   string // empty is Telegram's own server
	Log   *slog.Logger
	// Second is how long Telegram's second lasts. Only tests set it.
	Second time.Duration

	username string
}

func (b *Bot) seconds(n int) time.Duration { return time.Duration(n) * cmp.Or(b.Second, time.Second) }

// Rules gives the limits in Telegram's documentation for bots.
func (b *Bot) Rules() chat.Rules {
	return chat.Rules{
		Name: Name, Limit: rich.Limit{Length: 4096, Marks: 90}, MaxDownload: 20 << 20,
		Private: b.seconds(1), Group: b.seconds(3), Overall: b.seconds(1) / 30,
	}
}

// refusal is an answer other than success.
type refusal struct {
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		MovedTo    int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

func (r *refusal) Error() string {
	return fmt.Sprintf("Telegram answered %d: %s", r.Code, r.Description)
}

// refused returns the refusal in err, or an empty one.
func refused(err error) *refusal {
	r, _ := errors.AsType[*refusal](err)
	return cmp.Or(r, &refusal{})
}

// transport gives telebot's requests a context, and makes an error of every
// status but 200: telebot takes a proxy's error page for success.
type transport struct{ ctx context.Context }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(t.ctx))
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	r := &refusal{}
	if response.StatusCode == http.StatusRequestEntityTooLarge { // whoever says so will say so again, and the chat would wait behind it
		return nil, &refusal{Code: response.StatusCode, Description: "it is too large"}
	} else if json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(r) != nil || r.Code == 0 { // not Telegram's, so it may pass
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return nil, r
}

func (b *Bot) client(ctx context.Context) *tele.Bot {
	client, _ := tele.NewBot(tele.Settings{ // offline, it cannot fail
		URL: strings.TrimSuffix(b.API, "/"), Token: b.Token, Offline: true, Updates: 1, Client: &http.Client{Transport: transport{ctx}},
	})
	return client
}

// explain drops the request's address, which holds the token, and tells the queue whether to try again.
func (b *Bot) explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	secrets, r := data.Secrets{b.Token}, refused(err)
	switch r.Description = secrets.Redact(r.Description); {
	case err == nil:
		return nil
	case r.Code == 0:
		return errors.New("cannot reach Telegram: " + secrets.Redact(err.Error()))
	case r.Code == http.StatusTooManyRequests:
		return tasks.RetryAfter(b.seconds(max(r.Parameters.RetryAfter, 1)), r)
	case r.Code == http.StatusUnauthorized, r.Description == "Not Found":
		return fmt.Errorf("%w, so the token is wrong or revoked; get one from @BotFather and run `hone telegram`", r)
	case r.Code == http.StatusConflict:
		return fmt.Errorf("%w. Another program takes this bot's messages; stop it, or give Hone a bot of its own", r)
	case r.Code < http.StatusInternalServerError:
		return tasks.Permanent(r)
	}
	return r
}

type params = map[string]any

// call runs a method. result may be nil.
func (b *Bot) call(ctx context.Context, method string, p params, result any) error {
	patience := callTime
	if method == "getUpdates" {
		patience += pollSeconds * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, err := b.client(ctx).Raw(method, p)
	if err != nil {
		return b.explain(err)
	}
	answer := struct {
		OK     bool
		Result any
	}{Result: result}
	if err := json.Unmarshal(body, &answer); err != nil || !answer.OK {
		return fmt.Errorf("the answer to %s is not the Bot API's; check HONE_TELEGRAM_API and any proxy", method)
	}
	return nil
}

func (b *Bot) identity(ctx context.Context) (me tele.User, err error) {
	err = b.call(ctx, "getMe", params{}, &me)
	return me, err
}

// Check returns the bot's user name, or says why Hone could not get its messages.
func (b *Bot) Check(ctx context.Context) (name string, err error) {
	me, err := b.identity(ctx)
	if err != nil {
		return "", err
	}
	var hook struct{ URL string }
	if b.call(ctx, "getWebhookInfo", params{}, &hook) == nil && hook.URL != "" {
		return "", fmt.Errorf("@%s sends its messages to a webhook; remove that with the Bot API's deleteWebhook, or give Hone a bot of its own", me.Username)
	}
	b.username = me.Username
	return "@" + me.Username, nil
}

// Invitation is a link that sends the bot a pairing code. It needs Check to have passed.
func (b *Bot) Invitation(code string) string { return "https://t.me/" + b.username + "?start=" + code }
