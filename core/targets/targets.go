// Package targets keeps the named places to which the owner's notifications go. Their
// addresses are secrets, so they have a file of their own and stay out of the database. It may import data.
package targets

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"hone/data"
)

// File is in the data folder.
const File = "targets.json"

// The kinds of target.
const (
	Webhook  = "webhook"
	Feishu   = "feishu"
	WeCom    = "wecom"
	DingTalk = "dingtalk"
	Chat     = "chat"
)

const (
	maxTargets = 50
	maxName    = 40
	maxValue   = 2048
	minSecret  = 8  // a shorter one could not be redacted
	minToken   = 16 // a part of an address as long as this is a secret by itself
)

// Target is one place. No error about it quotes a value, as a secret may stand in the wrong field.
type Target struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Address is a URL, or for a Chat an account, such as telegram:123.
	Address string `json:"address"`
	Secret  string `json:"secret,omitempty"` // to sign with
}

// Check says what is wrong with a target.
func (t Target) Check() error {
	switch {
	case t.Name == "" || t.Name == "me" || len(t.Name) > maxName || strings.Trim(t.Name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" || t.Name[0] == '-':
		return fmt.Errorf(`a target's name is up to %d lower-case letters, digits and hyphens, such as team-ops, and is not "me"`, maxName)
	case !slices.Contains([]string{Webhook, Feishu, WeCom, DingTalk, Chat}, t.Kind):
		return errors.New("a target's kind is webhook, feishu, wecom, dingtalk or chat")
	case max(len(t.Address), len(t.Secret)) > maxValue || strings.ContainsFunc(t.Address+t.Secret, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return fmt.Errorf("an address or a secret is one word of at most %d bytes", maxValue)
	case t.Secret != "" && (t.Kind == WeCom || t.Kind == Chat):
		return fmt.Errorf("a %s target has no secret", t.Kind)
	case t.Secret != "" && len(t.Secret) < minSecret:
		return fmt.Errorf("a secret has at least %d characters", minSecret)
	case t.Secret != "" && t.Kind == Webhook && t.Key() == nil:
		return errors.New("a webhook's secret is in Base64, with or without whsec_ in front; `openssl rand -base64 32` makes one")
	case t.Kind == Chat:
		return nil
	}
	u, err := url.Parse(t.Address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return errors.New("the address must be a whole URL, beginning with https:// or http://")
	}
	// These refuse another kind's message with status 200, which would pass for delivery.
	known := map[string]string{"open.feishu.cn": Feishu, "open.larksuite.com": Feishu, "qyapi.weixin.qq.com": WeCom, "oapi.dingtalk.com": DingTalk}
	if kind := known[strings.ToLower(u.Hostname())]; kind != "" && kind != t.Kind {
		return fmt.Errorf("that address needs the kind %s", kind)
	}
	return nil
}

// Key decodes a webhook's secret as the libraries of Standard Webhooks do. It is nil if there is none.
func (t Target) Key() []byte {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(t.Secret, "whsec_"))
	if err != nil || len(key) == 0 {
		return nil
	}
	return key
}

// Secrets are the texts that must be redacted for a target.
func (t Target) Secrets() (found data.Secrets) {
	if t.Secret != "" {
		found = append(found, t.Secret)
	}
	u, err := url.Parse(t.Address)
	if err != nil || u.Host == "" || u.RequestURI() == "/" && u.User == nil { // a bare host begins other addresses too
		return found
	}
	for part := range strings.FieldsFuncSeq(u.User.String()+u.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=:", r) }) {
		if len(part) >= minToken {
			found = append(found, part)
		}
	}
	return append(found, t.Address)
}

// Load reads the file as it is now. With an error it still returns what it could read, for redaction.
func Load(home data.Home) (all []Target, err error) {
	text, err := data.ReadText(home.Path(File), 2*maxTargets*2*maxValue)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(text), &all) // its words may quote a secret
	if broken, is := errors.AsType[*json.SyntaxError](err); is {
		line := 1 + strings.Count(text[:broken.Offset-1], "\n")
		return nil, fmt.Errorf("%s:%d: this is not JSON, which has no comments and no comma before a closing bracket", home.Path(File), line)
	} else if err != nil {
		return all, fmt.Errorf("%s is not a JSON list of targets; mend or delete it", home.Path(File))
	}
	strict := json.NewDecoder(strings.NewReader(text))
	if strict.DisallowUnknownFields(); strict.Decode(new([]Target)) != nil { // a misspelt "secret" would leave messages unsigned
		return all, fmt.Errorf("%s has a key other than name, kind, address and secret", home.Path(File))
	}
	for i, t := range all {
		err := t.Check()
		if first := index(all, t.Name); err == nil && first < i {
			err = fmt.Errorf("target %d has the same name", first+1)
		}
		if err != nil {
			return all, fmt.Errorf("%s, target %d: %w", home.Path(File), i+1, err)
		}
	}
	return all, nil
}

// Find returns the target of a name.
func Find(home data.Home, name string) (Target, error) {
	all, err := Load(home)
	if i := index(all, name); err != nil {
		return Target{}, err
	} else if i >= 0 {
		return all[i], nil
	}
	return Target{}, missing(name)
}

func index(all []Target, name string) int {
	return slices.IndexFunc(all, func(t Target) bool { return strings.EqualFold(t.Name, name) })
}

func missing(name string) error {
	if (Target{Name: strings.ToLower(name), Kind: Chat}).Check() != nil {
		name = "of that name"
	}
	return fmt.Errorf("target %s %w; `hone targets` lists them", name, data.ErrNotFound)
}

// Add stores a target that has passed Check. Adding the very same one again succeeds.
func Add(ctx context.Context, home data.Home, t Target) error {
	return change(ctx, home, func(all []Target) ([]Target, error) {
		switch i := index(all, t.Name); {
		case i >= 0 && all[i] == t:
			return all, nil
		case i >= 0:
			return nil, data.Conflictf("there is already a target %s; remove it first, or choose another name", t.Name)
		case len(all) >= maxTargets:
			return nil, data.Conflictf("there are already %d targets, which is the limit; remove one first", maxTargets)
		}
		return append(all, t), nil
	})
}

// Remove deletes a target.
func Remove(ctx context.Context, home data.Home, name string) error {
	return change(ctx, home, func(all []Target) ([]Target, error) {
		if i := index(all, name); i >= 0 {
			return slices.Delete(all, i, i+1), nil
		}
		return nil, missing(name)
	})
}

func change(ctx context.Context, home data.Home, edit func([]Target) ([]Target, error)) error {
	unlock, err := home.Lock(ctx, File)
	if err != nil {
		return err
	}
	defer unlock()
	all, err := Load(home)
	if err == nil {
		all, err = edit(all)
	}
	if err != nil {
		return err
	}
	text, _ := json.MarshalIndent(all, "", "  ") // it holds only strings
	return data.WriteFile(home.Path(File), append(text, '\n'))
}
