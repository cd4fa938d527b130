package main

import (
	"cmp"
	"log/slog"

	"hone/cmd/hone/config"
	"hone/core"
	"hone/facades/whatsapp"
)

func connectWhatsApp(agent *core.AgentCore, v config.Values, log *slog.Logger) messenger {
	return &whatsapp.Number{
		ID: v["number_id"], Token: v["token"], AppSecret: v["app_secret"], VerifyToken: v["verify_token"],
		API: v["api"], Address: cmp.Or(v["listen"], config.WhatsAppListen), Template: v["template"],
		Agent: agent, Log: log, Second: messengerBeat,
	}
}
