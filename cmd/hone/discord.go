package main

import (
	"log/slog"

	"hone/cmd/hone/config"
	"hone/core"
	"hone/facades/discord"
)

func connectDiscord(agent *core.AgentCore, v config.Values, log *slog.Logger) messenger {
	return &discord.Bot{Token: v["token"], API: v["api"], DB: agent.DB, Log: log, Second: messengerBeat}
}
