// Package whatsapp adapts Meta's WhatsApp Cloud API to facades/chat, which holds
// everything that is not WhatsApp's own. It serves private chats only.
package whatsapp

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"hone/core"
	"hone/core/tasks"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/chat/rich"
)

// Name is the channel's name in addresses and accounts.
const Name = "whatsapp"

// Number is one business phone number.
type Number struct {
	ID, Token, AppSecret, VerifyToken string

	API      string // with its version; empty is Meta's own server
	Address  string // where the webhook listens: a host and port, or the path of a Unix socket
	Template string // NAME or NAME:LANGUAGE, to knock with; may be empty
	Agent    *core.AgentCore
	Log      *slog.Logger
	// Second is how long WhatsApp's second lasts, except in the 24 hours. Only tests set it.
	Second time.Duration

	phone string // once Check has passed

	// sending is read-held from a call until its copy is on disk, as its status may come sooner.
	sending  sync.RWMutex
	taking   sync.Mutex
	unsigned sync.Once // anybody could fill the log
}

func (n *Number) seconds(count int) time.Duration {
	return time.Duration(count) * cmp.Or(n.Second, time.Second)
}

// Rules keeps under Meta's limits: 80 messages a second, and to one person one in six seconds after a burst of 45.
func (n *Number) Rules() chat.Rules {
	return chat.Rules{
		Name: Name, Limit: rich.Limit{Length: 4096, Marks: 4096, Written: markup}, Buttoned: 1024, MaxDownload: core.MaxAttached,
		Private: n.seconds(6), Burst: 40, Overall: n.seconds(1) / 50,
	}
}

// refusal is an error of the Graph API's, in an answer or in a message's status.
type refusal struct {
	Code    int
	Message string
	Data    struct{ Details string } `json:"error_data"`
}

const outsideWindow = 131047

func (r refusal) Error() string {
	return fmt.Sprintf("WhatsApp answered %d: %s", r.Code, cmp.Or(r.Data.Details, r.Message))
}

// wait is the pause after a refusal that will pass, or else 0. Meta names none.
func (n *Number) wait(r refusal) time.Duration {
	return n.seconds(map[int]int{
		130429: 1, 131056: 6, // too many in all, and to one person
		2: 60, 131016: 60, 131057: 60, // the service is down
		4: 300, 80007: 300, 131048: 3600, // the app's and the account's quota, and a limit after reports of spam
	}[r.Code])
}

// explain tells the queue whether to try again.
func (n *Number) explain(r refusal, status int) error {
	switch {
	case n.wait(r) > 0:
		return tasks.RetryAfter(n.wait(r), r)
	case r.Code == 0, r.Code == 190:
		return fmt.Errorf("%w. The token is wrong or has expired; make a system user's, which can last, and run `hone whatsapp`", r)
	case r.Code == 3, r.Code == 10, r.Code/100 == 2, r.Code == 131005:
		return fmt.Errorf("%w. The token needs the permission whatsapp_business_messaging for this number", r)
	case r.Code == 1, r.Code == 131000, status >= http.StatusInternalServerError:
		return r
	}
	return tasks.Permanent(r)
}

type params = map[string]any

func (n *Number) authorised() http.Header { return http.Header{"Authorization": {"Bearer " + n.Token}} }

func (n *Number) signature(text []byte) string {
	mac := hmac.New(sha256.New, []byte(n.AppSecret))
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil))
}

// post calls the endpoint for messages, and returns the id of the one that it made, if any.
func (n *Number) post(ctx context.Context, p params) (id string, err error) {
	p["messaging_product"] = Name
	body, _ := json.Marshal(p) // it holds nothing that JSON cannot
	var made struct{ Messages [1]struct{ ID string } }
	err = n.request(ctx, chat.Request{Address: n.ID + "/messages", Body: body}, "application/json", &made)
	return made.Messages[0].ID, err
}

// request calls a path of the API. It proves that it has the app's secret, which an app can be set to require.
func (n *Number) request(ctx context.Context, r chat.Request, contentType string, result any) error {
	base := strings.TrimSuffix(cmp.Or(n.API, "https://graph.facebook.com/v23.0"), "/")
	path, query, _ := strings.Cut(r.Address, "?")
	r.Address = base + "/" + path + "?" + strings.TrimPrefix(query+"&appsecret_proof=", "&") + n.signature([]byte(n.Token))
	r.Header = n.authorised()
	if r.Body != nil {
		r.Header.Set("Content-Type", contentType)
	}
	var failed struct{ Error *refusal }
	answer, err := r.Do(ctx, "WhatsApp")
	switch {
	case err != nil, answer.Err() == nil && json.Unmarshal(answer.Body, result) == nil:
		return err
	case json.Unmarshal(answer.Body, &failed) != nil || failed.Error == nil:
		return cmp.Or(answer.Err(), errors.New("the answer is not the Cloud API's; check HONE_WHATSAPP_API and any proxy"))
	}
	failed.Error.Message = data.Secrets{n.Token}.Redact(failed.Error.Message) // it quotes a malformed one
	return n.explain(*failed.Error, answer.Code)
}

// Check returns the phone number, or says what is wrong with its id, the token or the app's secret.
func (n *Number) Check(ctx context.Context) (name string, err error) {
	var found struct {
		Phone string `json:"display_phone_number"`
	}
	err = n.request(ctx, chat.Request{Address: n.ID + "?fields=display_phone_number"}, "", &found)
	if r, refused := errors.AsType[refusal](err); refused && r.Code == 100 {
		err = fmt.Errorf("%w. Check the app's secret, and the phone number ID, which is not the number itself", err)
	}
	n.phone = found.Phone
	return found.Phone, err
}

// Invitation is a link that opens the chat with a pairing code typed in. It needs Check to have passed.
func (n *Number) Invitation(code string) string {
	return "https://wa.me/" + strings.NewReplacer("+", "", " ", "", "-", "", "(", "", ")", "").Replace(n.phone) + "?text=" + code
}
