package main

import (
	"log/slog"

	"hone/cmd/hone/config"
	"hone/core"
	"hone/facades/telegram"
)

func connectTelegram(_ *core.AgentCore, v config.Values, log *slog.Logger) messenger {
	return &telegram.Bot{Token: v["token"], API: v["api"], Log: log, Second: messengerBeat}
}
