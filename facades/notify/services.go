package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"hone/core/targets"
	"hone/facades/chat"
)

// service is what differs between the kinds of target.
type service struct {
	request  func(t targets.Target, id, text string, now time.Time) chat.Request
	maxBytes int // of a robot's text, as JSON
	// A burst goes at once, and then one message in each gap of seconds. Together they stay within the service's minute.
	burst int
	gap   float64
	// After one of the codes in tooFast, it takes nothing for a penalty of seconds.
	tooFast []int
	penalty int
}

type object = map[string]any

func serviceOf(kind string) service {
	switch kind {
	case targets.Feishu: // 20 KB to a request, 5 a second and 100 a minute
		return service{request: feishu, maxBytes: 19_000, burst: 2, gap: 0.7, tooFast: []int{11232}, penalty: 60}
	case targets.WeCom: // 2,048 bytes to a text, 20 a minute
		return service{request: weCom, maxBytes: 2048, burst: 4, gap: 4, tooFast: []int{45009, 45033}, penalty: 60}
	case targets.DingTalk: // 20,000 bytes to a request, 20 a minute
		return service{request: dingTalk, maxBytes: 19_000, burst: 4, gap: 4, tooFast: []int{410100, 130101}, penalty: 600}
	}
	return service{request: webhook}
}

func posting(t targets.Target, body object) chat.Request {
	return chat.Request{Address: t.Address, Header: http.Header{"Content-Type": {"application/json; charset=utf-8"}}, Body: encode(body), Stay: true}
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// webhook signs as the Standard Webhooks specification says. The id is the same at every attempt.
func webhook(t targets.Target, id, text string, now time.Time) chat.Request {
	r, stamp := posting(t, object{"target": t.Name, "text": text}), strconv.FormatInt(now.Unix(), 10)
	r.Header.Set("webhook-id", id)
	r.Header.Set("webhook-timestamp", stamp)
	if key := t.Key(); key != nil {
		r.Header.Set("webhook-signature", "v1,"+sign(string(key), id+"."+stamp+"."+string(r.Body)))
	}
	return r
}

// feishu signs nothing, with a key made of the time in seconds and the secret.
func feishu(t targets.Target, _, text string, now time.Time) chat.Request {
	body := object{"msg_type": "text", "content": object{"text": text}}
	if stamp := strconv.FormatInt(now.Unix(), 10); t.Secret != "" {
		body["timestamp"], body["sign"] = stamp, sign(stamp+"\n"+t.Secret, "")
	}
	return posting(t, body)
}

func weCom(t targets.Target, _, text string, _ time.Time) chat.Request {
	return posting(t, object{"msgtype": "text", "text": object{"content": text}})
}

// dingTalk takes WeCom's message, and signs the time in milliseconds in the address.
func dingTalk(t targets.Target, id, text string, now time.Time) chat.Request {
	r := weCom(t, id, text, now)
	if address, err := url.Parse(t.Address); err == nil && t.Secret != "" {
		stamp, query := strconv.FormatInt(now.UnixMilli(), 10), address.Query()
		query.Set("timestamp", stamp)
		query.Set("sign", sign(t.Secret, stamp+"\n"+t.Secret))
		address.RawQuery = query.Encode()
		r.Address = address.String()
	}
	return r
}
