package config

import (
	"fmt"
	"strings"
)

func slack() Channel {
	token := func(prefix, where string) func(string) error {
		return func(token string) error {
			if !strings.HasPrefix(token, prefix) || checkWord(token) != nil {
				return fmt.Errorf("expected a token that begins with %s; copy it from %s in the app's settings, and run `hone slack`", prefix, where)
			}
			return nil
		}
	}
	return Channel{
		Name: "slack", Title: "Slack", Intro: "At api.slack.com/apps, create an app from the manifest in docs/slack.md, install it, and make an app-level token.",
		Settings: []Setting{
			{Key: "token", Ask: "the bot token (xoxb-…)", Secret: true, Check: token("xoxb-", "OAuth & Permissions")},
			{Key: "app_token", Ask: "the app-level token (xapp-…)", Secret: true, Check: token("xapp-", "Basic Information")},
			apiSetting(),
			ownerSetting(func(id string) error {
				if len(id) < 2 || id[0] != 'U' && id[0] != 'W' || strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") != "" {
					return fmt.Errorf("expected a member id such as U012AB3CD, not %q; the app tells a stranger theirs", id)
				}
				return nil
			}),
		},
	}
}
