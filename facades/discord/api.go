// Package discord adapts Discord to facades/chat, which holds everything that is not
// Discord's own. It uses discordgo for requests, their rate limits and types, and not
// its gateway client, which reconnects for ever after a close code that forbids it.
package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// Name is the channel's name in addresses and accounts.
const Name = "discord"

// inServer begins the Chat of a server's channel. Any other Chat is a person's id.
const inServer = "channel-"

var errToken = errors.New("the token is wrong or revoked; reset it on the Bot page of Discord's Developer Portal, and run `hone discord`")

// Bot is one Discord bot.
type Bot struct {
	Token string
	API   string // empty is Discord's own server
	DB    *data.DB
	Log   *slog.Logger
	// Second is how long Discord's second lasts. Only tests set it.
	Second time.Duration

	once    sync.Once
	client  *discordgo.Session
	private sync.Map // by person, the id of the channel with them
	appID   string   // once Check has passed

	menu      sync.Mutex
	ownerMenu bool
}

func (b *Bot) seconds(n float64) time.Duration {
	return time.Duration(n * float64(cmp.Or(b.Second, time.Second)))
}

// Rules gives Discord's limits. Those of each route come with its answers, and discordgo waits for them.
func (b *Bot) Rules() chat.Rules {
	return chat.Rules{
		Name: Name, Limit: rich.Limit{Length: 2000, Marks: 2000, Written: markup}, MaxDownload: core.MaxAttached,
		Private: b.seconds(1), Group: b.seconds(1), Overall: b.seconds(1) / 25,
	}
}

type params = map[string]any

// call sends body as JSON. It and result may be nil.
func (b *Bot) call(ctx context.Context, method, path string, body, result any) error {
	ctx, cancel := context.WithTimeout(ctx, chat.CallTime)
	defer cancel()
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // it holds nothing that JSON cannot
	}
	return b.request(ctx, method, path, "application/json", encoded, result)
}

func (b *Bot) request(ctx context.Context, method, path, contentType string, body []byte, result any) error {
	b.once.Do(func() {
		b.client, _ = discordgo.New("Bot " + b.Token) // it cannot fail
		b.client.Client, b.client.ShouldRetryOnRateLimit, b.client.MaxRestRetries = http.DefaultClient, false, 0
	})
	address := strings.TrimSuffix(cmp.Or(b.API, "https://discord.com/api"), "/") + "/v10" + path
	answer, err := b.client.RequestWithLockedBucket(method, address, contentType, body, b.bucket(method, path), 0, discordgo.WithContext(ctx))
	if err != nil {
		return b.explain(err)
	}
	if result != nil && json.Unmarshal(answer, result) != nil {
		return errors.New("the answer is not Discord's; check HONE_DISCORD_API and any proxy")
	}
	return nil
}

// bucket waits for a route's rate limit, which is for each channel. Answers to interactions have none.
func (b *Bot) bucket(method, path string) *discordgo.Bucket {
	if strings.HasPrefix(path, "/interactions/") {
		return discordgo.NewRatelimiter().LockBucket(path)
	}
	path, _, _ = strings.Cut(path, "?")
	path, _, _ = strings.Cut(path, "/messages/")
	return b.client.Ratelimiter.LockBucket(method + path)
}

// refusal is an answer of Discord's other than success.
type refusal struct{ discordgo.APIErrorMessage }

func (r refusal) Error() string { return fmt.Sprintf("Discord answered %d: %s", r.Code, r.Message) }

// codeOf returns the code of the refusal in err, or 0.
func codeOf(err error) int {
	r, _ := errors.AsType[refusal](err)
	return r.Code
}

// explain tells the queue whether to try again.
func (b *Bot) explain(err error) error {
	if limited, ok := errors.AsType[*discordgo.RateLimitError](err); ok {
		return tasks.RetryAfter(max(limited.RetryAfter, b.seconds(0.1)), errors.New("over Discord's rate limit"))
	}
	refused, ok := errors.AsType[*discordgo.RESTError](err)
	if !ok {
		return fmt.Errorf("cannot reach Discord: %w", cmp.Or(errors.Unwrap(err), err))
	}
	switch status := refused.Response.StatusCode; {
	case status == http.StatusUnauthorized:
		return errToken
	case status == http.StatusRequestEntityTooLarge:
		return tasks.Permanent(errors.New("it is too large for Discord"))
	case refused.Message == nil || status >= http.StatusInternalServerError: // it may be a proxy's, and may pass
		return errors.New("Discord answered " + refused.Response.Status)
	}
	return tasks.Permanent(refusal{*refused.Message})
}

// application is what Hone needs to know of the app that the bot belongs to.
type application struct {
	ID    string
	Flags int
	Owner discordgo.User
}

func (b *Bot) application(ctx context.Context) (app application, err error) {
	err = b.call(ctx, http.MethodGet, "/applications/@me", nil, &app)
	return app, err
}

// Check returns the bot's name, or says why Discord does not take the token.
func (b *Bot) Check(ctx context.Context) (name string, err error) {
	var me discordgo.User
	if err := b.call(ctx, http.MethodGet, "/users/@me", nil, &me); err != nil {
		return "", err
	}
	app, err := b.application(ctx)
	b.appID = app.ID
	return "@" + me.Username, err
}

// Invitation is a link that adds the bot to a server: people can write to it only if they share one. It needs Check to have passed.
func (b *Bot) Invitation(string) string {
	const rights = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages | discordgo.PermissionSendMessagesInThreads |
		discordgo.PermissionAttachFiles | discordgo.PermissionReadMessageHistory
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d", b.appID, int64(rights))
}

// channelAt returns the id of the channel or thread at an address.
func (b *Bot) channelAt(ctx context.Context, at core.Address) (string, error) {
	if id, shared := strings.CutPrefix(at.Chat, inServer); shared {
		return cmp.Or(at.Thread, id), nil
	}
	if id, known := b.private.Load(at.Chat); known {
		return id.(string), nil
	}
	var opened discordgo.Channel
	if err := b.call(ctx, http.MethodPost, "/users/@me/channels", params{"recipient_id": at.Chat}, &opened); err != nil {
		return "", err
	}
	b.private.Store(at.Chat, opened.ID)
	return opened.ID, nil
}
