package main

import (
	"log/slog"

	"hone/cmd/hone/config"
	"hone/core"
	"hone/facades/slack"
)

func connectSlack(agent *core.AgentCore, v config.Values, log *slog.Logger) messenger {
	return &slack.App{Token: v["token"], AppToken: v["app_token"], API: v["api"], DB: agent.DB, Log: log, Second: messengerBeat}
}
