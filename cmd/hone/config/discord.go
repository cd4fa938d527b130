package config

import (
	"errors"
	"strings"
)

func discord() Channel {
	return Channel{
		Name: "discord", Title: "Discord",
		Intro: "Make an application at https://discord.com/developers/applications, and press Reset Token on its Bot page. The link that follows adds the bot to a server of yours.",
		Settings: []Setting{
			{Key: "token", Ask: "the bot's token", Secret: true, Check: func(token string) error {
				if strings.Count(token, ".") != 2 || checkWord(strings.ReplaceAll(token, ".", "")) != nil {
					return errors.New("a bot's token has three parts with dots between them; copy it from the Bot page, not the client secret, and run `hone discord`")
				}
				return nil
			}},
			apiSetting(), ownerSetting(checkUserID),
		},
	}
}
