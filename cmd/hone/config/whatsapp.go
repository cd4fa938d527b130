package config

import (
	"errors"
	"fmt"
	"strings"
)

// WhatsAppListen is where WhatsApp's webhook listens unless told otherwise.
const WhatsAppListen = "127.0.0.1:4664"

// minVerifyToken keeps it from being a common word, which would be redacted wherever it is said.
const minVerifyToken = 16

func whatsapp() Channel {
	digits := func(what string) func(string) error {
		return func(text string) error {
			if !isNumber(text) {
				return fmt.Errorf("expected %s in digits alone, not %q", what, text)
			}
			return nil
		}
	}
	return Channel{
		Name: "whatsapp", Title: "WhatsApp",
		Intro: "Make an app with WhatsApp at https://developers.facebook.com/apps. Its webhook needs an HTTPS address that leads to " + WhatsAppListen + "; docs/whatsapp.md has the steps.",
		Settings: []Setting{
			{Key: "token", Ask: "the access token", Secret: true, Check: func(token string) error {
				if checkWord(token) != nil {
					return errors.New("the token may hold only letters and digits; copy it whole, and run `hone whatsapp`")
				}
				return nil
			}},
			{Key: "number_id", Ask: "the phone number ID", Check: digits("the phone number ID")},
			{Key: "app_secret", Ask: "the app secret", Secret: true},
			{Key: "verify_token", Ask: "a verify token of 16 or more characters, which you make up and give Meta too", Secret: true, Check: func(token string) error {
				if len(token) < minVerifyToken {
					return fmt.Errorf("choose one of at least %d characters", minVerifyToken)
				}
				return nil
			}},
			{Key: "listen", Optional: true, Check: func(address string) error {
				if strings.HasPrefix(address, "/") {
					return nil
				}
				return checkListen(address)
			}},
			{Key: "template", Optional: true, Check: func(template string) error { return checkWord(strings.Replace(template, ":", "", 1)) }},
			apiSetting(), ownerSetting(digits("a phone number with its country code")),
		},
	}
}
