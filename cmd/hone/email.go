package main

import (
	"log/slog"

	"hone/cmd/hone/config"
	"hone/core"
	"hone/core/tools/web"
	"hone/facades/email"
)

func connectEmail(agent *core.AgentCore, v config.Values, log *slog.Logger) messenger {
	return &email.Mailbox{
		Address: v["address"], Password: v["password"], Login: v["login"], IMAP: v["imap"], SMTP: v["smtp"], AuthServID: v["authserv_id"],
		Agent: agent, Markdown: web.Markdown, Log: log, Second: messengerBeat,
	}
}
