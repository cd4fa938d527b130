package config

import (
	"errors"
	"strings"
)

func telegram() Channel {
	return Channel{
		Name: "telegram", Title: "Telegram", Intro: "In Telegram, send /newbot to @BotFather. It answers with a token.",
		Settings: []Setting{
			{Key: "token", Ask: "the token", Secret: true, Check: func(token string) error {
				if id, secret, _ := strings.Cut(token, ":"); !isNumber(id) || checkWord(secret) != nil {
					return errors.New("the token is not of the form 123456:ABC-def; copy it whole from @BotFather, and run `hone telegram`")
				}
				return nil
			}},
			apiSetting(), ownerSetting(checkUserID),
		},
	}
}
