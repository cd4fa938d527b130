// Package notifytest is a strict receiver of each kind of target, for tests. It checks keys,
// signatures, sizes and rates, and refuses as each service does. It shares no code with the sender.
package notifytest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Key is the token in a receiver's address, and Secret what it expects messages to be signed with.
const (
	Key    = "0f3c9a1e-77b2-4c55-9d10-5e6f7a8b9c0d"
	Secret = "SECfakefakefakefakes" // which is Base64 too
)

// Receiver is one webhook or robot.
type Receiver struct {
	URL string

	kind   string
	second time.Duration
	web    *httptest.Server

	mu       sync.Mutex
	texts    []string
	ids      []string
	times    []time.Time
	refusals []string
	faults   []func(http.ResponseWriter)
}

// Start returns a receiver whose limits count in the given second.
func Start(kind string, second time.Duration) *Receiver {
	r := &Receiver{kind: kind, second: second}
	r.web = httptest.NewUnstartedServer(r)
	defer r.web.Start() // once all that its handlers read is set
	r.URL = "http://" + r.web.Listener.Addr().String() + map[string]string{
		"webhook": "/hooks/", "feishu": "/open-apis/bot/v2/hook/", "wecom": "/cgi-bin/webhook/send?key=", "dingtalk": "/robot/send?access_token=",
	}[kind] + Key
	return r
}

// Close stops the receiver.
func (r *Receiver) Close() { r.web.Close() }

// Fail has the next request that is not yet spoken for answered by f.
func (r *Receiver) Fail(f func(http.ResponseWriter)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = append(r.faults, f)
}

// Seen returns the texts that were accepted, the webhook-id of every request, and what was refused or would have mentioned people.
func (r *Receiver) Seen() (texts, ids, refusals []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.texts), slices.Clone(r.ids), slices.Clone(r.refusals)
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // a short one is not JSON
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ids = append(r.ids, request.Header.Get("webhook-id")); len(r.faults) > 0 {
		r.faults[0](w)
		r.faults = r.faults[1:]
		return
	}
	check := map[string]func(*http.Request, []byte) (string, int, string){"webhook": r.webhook, "feishu": r.feishu, "wecom": r.weCom, "dingtalk": r.dingTalk}[r.kind]
	text, code, why := check(request, body)
	if request.Method != http.MethodPost || !strings.HasPrefix(request.Header.Get("Content-Type"), "application/json") {
		code, why = http.StatusBadRequest, "not a POST of JSON"
	}
	if code != 0 {
		r.refusals = append(r.refusals, why)
	} else if r.texts = append(r.texts, text); r.kind != "webhook" && (strings.Contains(text, "<at ") || strings.Contains(text, "<@")) {
		r.refusals = append(r.refusals, "a mention")
	}
	switch {
	case r.kind == "feishu":
		fmt.Fprintf(w, `{"code":%d,"data":{},"msg":%q}`, code, why)
	case r.kind != "webhook":
		fmt.Fprintf(w, `{"errcode":%d,"errmsg":%q}`, code, why)
	case code != 0:
		w.WriteHeader(code)
	}
}

func digest(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func fresh(stamp string, unit, within time.Duration) bool {
	n, err := strconv.ParseInt(stamp, 10, 64)
	return err == nil && time.Since(time.Unix(0, n*int64(unit))).Abs() < within
}

// crowded reports whether the latest request makes more than most in so many seconds.
func (r *Receiver) crowded(most, seconds int) bool {
	return len(r.times) > most && time.Since(r.times[len(r.times)-1-most]) < time.Duration(seconds)*r.second
}

func (r *Receiver) webhook(request *http.Request, body []byte) (text string, code int, why string) {
	var m struct{ Text string }
	id, stamp := request.Header.Get("webhook-id"), request.Header.Get("webhook-timestamp")
	switch key, _ := base64.StdEncoding.DecodeString(Secret); {
	case !strings.HasSuffix(request.URL.Path, Key):
		return "", http.StatusNotFound, "no such hook"
	case !fresh(stamp, time.Second, 5*time.Minute) || request.Header.Get("webhook-signature") != "v1,"+digest(string(key), id+"."+stamp+"."+string(body)):
		return "", http.StatusUnauthorized, "bad signature"
	case json.Unmarshal(body, &m) != nil || id == "" || strings.Contains(id, "."):
		return "", http.StatusBadRequest, "bad request"
	}
	return m.Text, 0, ""
}

func (r *Receiver) feishu(request *http.Request, body []byte) (text string, code int, why string) {
	var m struct {
		Type            string `json:"msg_type"`
		Timestamp, Sign string
		Content         struct{ Text string }
	}
	switch r.times = append(r.times, time.Now()); {
	case !strings.HasSuffix(request.URL.Path, Key):
		return "", 19001, "param invalid: incoming webhook access token invalid"
	case len(body) > 20_000 || json.Unmarshal(body, &m) != nil || m.Type != "text" || m.Content.Text == "":
		return "", 9499, "Bad Request"
	case !fresh(m.Timestamp, time.Second, time.Hour) || m.Sign != digest(m.Timestamp+"\n"+Secret, ""):
		return "", 19021, "sign match fail or timestamp is not within one hour from current time"
	case r.crowded(5, 1) || r.crowded(100, 60):
		return "", 11232, "frequency limited"
	}
	return m.Content.Text, 0, "success"
}

type robotText struct {
	Msgtype string
	Text    struct{ Content string }
}

func (r *Receiver) weCom(request *http.Request, body []byte) (text string, code int, why string) {
	var m robotText
	switch r.times = append(r.times, time.Now()); {
	case request.URL.Query().Get("key") != Key:
		return "", 93000, "invalid webhook url"
	case json.Unmarshal(body, &m) != nil || m.Msgtype != "text":
		return "", 40008, "invalid message type"
	case m.Text.Content == "":
		return "", 44004, "empty content"
	case len(m.Text.Content) > 2048:
		return "", 40058, "text.content exceed max length 2048"
	case r.crowded(20, 60):
		return "", 45009, "api freq out of limit"
	}
	return m.Text.Content, 0, "ok"
}

func (r *Receiver) dingTalk(request *http.Request, body []byte) (text string, code int, why string) {
	var m robotText
	query := request.URL.Query()
	switch r.times = append(r.times, time.Now()); {
	case query.Get("access_token") != Key:
		return "", 400101, "access_token does not exist"
	case !fresh(query.Get("timestamp"), time.Millisecond, time.Hour):
		return "", 310000, "invalid timestamp"
	case query.Get("sign") != digest(Secret, query.Get("timestamp")+"\n"+Secret):
		return "", 310000, "sign not match"
	case json.Unmarshal(body, &m) != nil || m.Msgtype != "text" || m.Text.Content == "":
		return "", 400105, "unsupported message type"
	case len(body) > 20_000:
		return "", 460101, "message too long, exceed 20000 bytes"
	case r.crowded(20, 60):
		return "", 410100, "send too fast"
	}
	return m.Text.Content, 0, "ok"
}
