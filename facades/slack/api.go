// Package slack adapts Slack's Web API and Socket Mode to facades/chat, which
// holds everything that is not Slack's own. A private chat's address is the
// person's id, and any other's is the channel's.
package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// Name is the channel's name in addresses and accounts.
const Name = "slack"

const maxAnswer = 32 << 20

// App is one Slack app in one workspace.
type App struct {
	Token, AppToken string // the bot's, and the one that opens sockets
	API             string // empty is Slack's own server
	DB              *data.DB
	Log             *slog.Logger
	// Second is how long Slack's second lasts. Only tests set it.
	Second time.Duration

	directs sync.Map // by person, the channel of their direct messages
	names   sync.Map // by the id of a person or channel
}

func (a *App) seconds(n int) time.Duration { return time.Duration(n) * cmp.Or(a.Second, time.Second) }

func (a *App) base() string { return strings.TrimSuffix(cmp.Or(a.API, "https://slack.com/api"), "/") }

// Rules gives Slack's limits. A channel takes a message a second, but previews keep the same beat, and an app may edit 50 times a minute.
func (a *App) Rules() chat.Rules {
	return chat.Rules{
		Name: Name, Limit: rich.Limit{Length: 3900, Marks: 90}, MaxDownload: 20 << 20, Slash: slash + " ",
		Private: a.seconds(60) / 50, Group: a.seconds(60) / 50, Overall: a.seconds(1) / 4,
	}
}

// refusal is the error code in an answer that is not ok.
type refusal string

func (r refusal) Error() string { return "Slack answered " + string(r) }

// refused returns the code in err, if it has one.
func refused(err error) refusal {
	r, _ := errors.AsType[refusal](err)
	return r
}

// explain says what to do about a refusal, and tells the queue whether to try again.
func (a *App) explain(r refusal, scope string) error {
	switch r {
	case "ratelimited", "rate_limited":
		return tasks.RetryAfter(a.seconds(30), r)
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required", "message_limit_exceeded":
		return r
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return fmt.Errorf("%w, so a token is wrong or revoked; copy both from the app's settings, and run `hone slack`", r)
	case "messages_tab_disabled":
		return fmt.Errorf("%w; turn on the Messages tab under App Home in the app's settings", r)
	case "missing_scope":
		return tasks.Permanent(fmt.Errorf("%w; give the app the scope %s, and install it again", r, scope))
	}
	return tasks.Permanent(r)
}

// request returns an answer of status 200.
func (a *App) request(ctx context.Context, r chat.Request) (chat.Answer, error) {
	answer, err := r.Do(ctx, "Slack")
	if answer.Code == http.StatusTooManyRequests {
		wait, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
		return answer, tasks.RetryAfter(a.seconds(max(wait, 1)), refusal("ratelimited"))
	}
	return answer, cmp.Or(err, answer.Err())
}

// params are a method's arguments. Empty ones are left out.
type params = map[string]string

// call runs a method as the bot. result may be nil.
func (a *App) call(ctx context.Context, method string, p params, result any) error {
	_, err := a.callWith(ctx, a.Token, method, p, result)
	return err
}

func (a *App) callWith(ctx context.Context, token, method string, p params, result any) (http.Header, error) {
	form := url.Values{}
	for name, value := range p {
		if value != "" {
			form.Set(name, value)
		}
	}
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/x-www-form-urlencoded"}}
	got, err := a.request(ctx, chat.Request{Address: a.base() + "/" + method, Header: header, Body: append([]byte{}, form.Encode()...), Limit: maxAnswer})
	if err != nil {
		return nil, err
	}
	var answer struct {
		OK            bool
		Error, Needed string
	}
	switch {
	case json.Unmarshal(got.Body, &answer) != nil || !answer.OK && answer.Error == "":
		return nil, fmt.Errorf("the answer to %s is not Slack's; check HONE_SLACK_API and any proxy", method)
	case !answer.OK:
		return nil, a.explain(refusal(answer.Error), answer.Needed)
	case result != nil:
		_ = json.Unmarshal(got.Body, result) // a field of an unexpected type costs only itself
	}
	return got.Header, nil
}

// scopes are those of the manifest in docs/slack.md.
const scopes = "app_mentions:read channels:history channels:read chat:write commands files:read files:write groups:history groups:read " +
	"im:history im:read im:write mpim:history mpim:read reactions:read users:read"

type identity struct {
	ID         string `json:"user_id"`
	User, Team string
}

// Check returns the bot's name, or says why Hone could not get its messages.
func (a *App) Check(ctx context.Context) (name string, err error) {
	var me identity
	header, err := a.callWith(ctx, a.Token, "auth.test", nil, &me)
	if err != nil {
		return "", fmt.Errorf("the bot token: %w", err)
	}
	var missing []string
	granted := strings.ReplaceAll(header.Get("X-OAuth-Scopes"), " ", "")
	for scope := range strings.FieldsSeq(scopes) {
		if granted != "" && !strings.Contains(","+granted+",", ","+scope+",") {
			missing = append(missing, scope)
		}
	}
	if missing != nil {
		return "", fmt.Errorf("the app lacks the scopes %s; add them under OAuth & Permissions, and install it again", strings.Join(missing, ", "))
	}
	if _, err := a.socketAddress(ctx); err != nil {
		return "", fmt.Errorf("the app-level token: %w", err)
	}
	_, err = a.loadMark() // so that a pairing code may be sent before the server starts
	return "@" + me.User + " in " + me.Team, err
}

// channel returns the id that Slack's methods take for a chat.
func (a *App) channel(ctx context.Context, chat string) (string, error) {
	if !strings.HasPrefix(chat, "U") && !strings.HasPrefix(chat, "W") {
		return chat, nil
	}
	if id, known := a.directs.Load(chat); known {
		return id.(string), nil
	}
	var opened struct{ Channel struct{ ID string } }
	err := a.call(ctx, "conversations.open", params{"users": chat}, &opened)
	if err == nil {
		a.directs.Store(chat, opened.Channel.ID)
	}
	return opened.Channel.ID, err
}

// nameOf names a person or a channel. The id will do while Slack does not say.
func (a *App) nameOf(ctx context.Context, id string) string {
	if name, known := a.names.Load(id); known {
		return name.(string)
	}
	var about struct {
		Channel struct{ Name string }
		User    struct {
			Name    string
			Profile struct {
				Display string `json:"display_name"`
				Real    string `json:"real_name"`
			}
		}
	}
	method, p := "users.info", params{"user": id}
	if strings.HasPrefix(id, "C") || strings.HasPrefix(id, "G") {
		method, p = "conversations.info", params{"channel": id}
	}
	err := a.call(ctx, method, p, &about)
	name := cmp.Or(about.Channel.Name, about.User.Profile.Display, about.User.Profile.Real, about.User.Name, id)
	if err == nil || tasks.IsPermanent(err) {
		a.names.Store(id, name)
	}
	return name
}
