package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"hone/cmd/hone/config"
	"hone/cmd/hone/setup"
	"hone/core"
	"hone/core/tools/web"
	"hone/data"
	"hone/facades/chat"
	"hone/facades/discord"
	"hone/facades/email"
	"hone/facades/slack"
	"hone/facades/telegram"
	"hone/facades/whatsapp"
)

// messengerBeat is how long a second lasts in a messenger's limits. Tests shorten it.
var messengerBeat = time.Second

// messenger is an adapter that can try its settings.
type messenger interface {
	chat.Messenger
	// Check returns the name by which people find Hone on the service, or what is wrong.
	Check(ctx context.Context) (name string, err error)
}

// inviter has a link that opens a chat with Hone, to send it a pairing code. It is asked after Check.
type inviter interface {
	Invitation(code string) string
}

// ownChat names the private chat with a person, where that is not their id.
type ownChat interface {
	ChatWith(id string) string
}

// connect returns the adapter of one of config.Channels. It uses no network.
func connect(ch config.Channel, agent *core.AgentCore, v config.Values, log *slog.Logger) (messenger, error) {
	if err := ch.Check(v); err != nil {
		return nil, err
	}
	switch ch.Name {
	case "telegram":
		return &telegram.Bot{Token: v["token"], API: v["api"], Log: log, Second: messengerBeat}, nil
	case "discord":
		return &discord.Bot{Token: v["token"], API: v["api"], DB: agent.DB, Log: log, Second: messengerBeat}, nil
	case "whatsapp":
		return &whatsapp.Number{
			ID: v["number_id"], Token: v["token"], AppSecret: v["app_secret"], VerifyToken: v["verify_token"],
			API: v["api"], Address: cmp.Or(v["listen"], config.WhatsAppListen), Template: v["template"],
			Agent: agent, Log: log, Second: messengerBeat,
		}, nil
	case "slack":
		return &slack.App{Token: v["token"], AppToken: v["app_token"], API: v["api"], DB: agent.DB, Log: log, Second: messengerBeat}, nil
	case "email":
		return &email.Mailbox{
			Address: v["address"], Password: v["password"], Login: v["login"], IMAP: v["imap"], SMTP: v["smtp"], AuthServID: v["authserv_id"],
			Agent: agent, Markdown: web.Markdown, Log: log, Second: messengerBeat,
		}, nil
	}
	return nil, fmt.Errorf("%s has no adapter", ch.Title)
}

// channelsOn lists the messengers that are set up.
func (a *app) channelsOn() []config.Channel {
	return slices.DeleteFunc(config.Channels(), func(ch config.Channel) bool { return !ch.On(a.config.Values(ch)) })
}

// channels registers the messengers that are set up, and returns what listens to them.
func (a *app) channels(agent *core.AgentCore, log *slog.Logger) (parts []part, err error) {
	hub := &chat.Hub{Agent: agent, Models: a, Log: log}
	for _, ch := range a.channelsOn() {
		v := a.config.Values(ch)
		m, err := connect(ch, agent, v, log)
		if err != nil {
			return nil, err
		}
		owner := data.Account{ID: v["owner"], Chat: v["owner"]}
		if named, differs := m.(ownChat); differs && owner.ID != "" {
			owner.Chat = named.ChatWith(owner.ID)
		}
		if err := hub.Add(m, owner); err != nil {
			return nil, err
		}
		parts = []part{hub.Run}
	}
	return parts, nil
}

// reached is a messenger that took its settings.
type reached struct {
	messenger
	name   string
	paired bool // the owner can write there
}

func reach(ctx context.Context, ch config.Channel, agent *core.AgentCore, v config.Values) (r reached, err error) {
	if r.messenger, err = connect(ch, agent, v, slog.New(slog.DiscardHandler)); err != nil {
		return r, err
	}
	if r.name, err = r.Check(ctx); err != nil {
		return r, err
	}
	accounts, err := agent.DB.Accounts()
	r.paired = v["owner"] != "" || slices.ContainsFunc(accounts, func(a data.Account) bool {
		return a.Channel == ch.Name && a.Role == data.Owner && !a.Configured
	})
	return r, err
}

func (a *app) examineChannels(ctx context.Context, agent *core.AgentCore) (findings []setup.Finding) {
	for _, ch := range a.channelsOn() {
		r, err := reach(ctx, ch, agent, a.config.Values(ch))
		if err == nil && !r.paired {
			err = fmt.Errorf("you are not paired with %s; run `hone pair`, and send it the code", r.name)
		}
		findings = append(findings, finding(ch.Name, r.name+" answers, and you are paired", err))
	}
	return findings
}
