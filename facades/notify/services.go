package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
	"time"

	"hone/core/targets"
)

// service is what differs between the kinds of target.
type service struct {
	request  func(t targets.Target, id, text string, now time.Time) request
	maxBytes int // of a robot's text, as JSON
	// A burst goes at once, and then one message in each gap of seconds. Together they stay within the service's minute.
	burst int
	gap   float64
	// After one of the codes in tooFast, it takes nothing for a penalty of seconds.
	tooFast []int
	penalty int
}

type request struct {
	address string
	headers map[string]string
	body    []byte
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

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// webhook signs as the Standard Webhooks specification says. The id is the same at every attempt.
func webhook(t targets.Target, id, text string, now time.Time) request {
	stamp, body := strconv.FormatInt(now.Unix(), 10), encode(object{"target": t.Name, "text": text})
	headers := map[string]string{"webhook-id": id, "webhook-timestamp": stamp}
	key := t.Secret
	if encoded, marked := strings.CutPrefix(key, "whsec_"); marked {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			key = string(decoded)
		}
	}
	if key != "" {
		headers["webhook-signature"] = "v1," + sign(key, id+"."+stamp+"."+string(body))
	}
	return request{t.Address, headers, body}
}

// feishu signs nothing, with a key made of the time in seconds and the secret.
func feishu(t targets.Target, _, text string, now time.Time) request {
	body := object{"msg_type": "text", "content": object{"text": text}}
	if stamp := strconv.FormatInt(now.Unix(), 10); t.Secret != "" {
		body["timestamp"], body["sign"] = stamp, sign(stamp+"\n"+t.Secret, "")
	}
	return request{address: t.Address, body: encode(body)}
}

func weCom(t targets.Target, _, text string, _ time.Time) request {
	return request{address: t.Address, body: encode(object{"msgtype": "text", "text": object{"content": text}})}
}

// dingTalk takes WeCom's message, and signs the time in milliseconds in the address.
func dingTalk(t targets.Target, id, text string, now time.Time) request {
	r := weCom(t, id, text, now)
	if address, err := url.Parse(t.Address); err == nil && t.Secret != "" {
		stamp, query := strconv.FormatInt(now.UnixMilli(), 10), address.Query()
		query.Set("timestamp", stamp)
		query.Set("sign", sign(t.Secret, stamp+"\n"+t.Secret))
		address.RawQuery = query.Encode()
		r.address = address.String()
	}
	return r
}
