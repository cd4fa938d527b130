package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"hone/cmd/hone/config"
	"hone/core/voice"
	"hone/facades/web"
	"hone/studio"
)

// webPart serves the API and Studio, and prints the link that logs the owner in.
func (a *app) webPart(listener net.Listener, address string, log *slog.Logger) part {
	hosts := a.config.Web.Hosts
	if name, _, _ := net.SplitHostPort(address); name != "" {
		hosts = append(slices.Clone(hosts), net.JoinHostPort(name, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)))
	}
	line := &voice.Line{Agent: a.agent, Model: a.voiceModel}
	server := web.New(web.Options{Agent: a.agent, Voice: line, Settings: a, Token: a.config.WebToken, Hosts: hosts, Version: version(), Log: log}, listener)
	return func(ctx context.Context) error {
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			log.Warn("other machines can connect, and the token travels unencrypted; put a proxy with HTTPS or a VPN in front")
		}
		fmt.Fprintf(a.cli.Err, "\n  Studio: %s\n  The link logs one browser in. Others take the web token.\n\n", server.Link())
		return server.Run(ctx, studio.New(server))
	}
}

// Providers reads the files afresh, so it sees hand edits and waits for no check of a model.
func (a *app) Providers() (list []web.Provider, err error) {
	c, err := config.Load(a.home, a.getenv)
	presets := config.Presets()
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		if !slices.ContainsFunc(presets, func(p config.Preset) bool { return p.Name == name }) {
			presets = append(presets, config.Preset{Name: name, Label: name})
		}
	}
	for _, p := range presets {
		endpoint, _ := c.Server(p.Name) // it has the environment's address, unless a key is missing
		list = append(list, web.Provider{
			Name: p.Name, Label: p.Label, Protocol: c.Protocol(p.Name), BaseURL: cmp.Or(endpoint.BaseURL, c.Address(p.Name)),
			Hosted: len(p.KeyVariables) > 0, HasKey: c.HasKey(p.Name), Suggested: p.Suggested,
		})
	}
	return list, err
}

// reconfigure runs a change on the settings as the files have them now, and then takes its models into use.
func (a *app) reconfigure(change func() error) error {
	a.choosing.Lock()
	defer a.choosing.Unlock()
	reload := func() error {
		fresh, err := config.Load(a.home, a.getenv)
		if fresh.Override(a.modelFlag); err == nil {
			a.config = fresh
		}
		return err
	}
	if err := reload(); err != nil {
		return err
	}
	err := errors.Join(change(), reload()) // a change that failed halfway may have dropped a key
	a.agent.SetModels(a.models())
	return err
}

// SetProvider drops the old key before it writes the new address, so that at no moment do the two meet.
func (a *app) SetProvider(ctx context.Context, name string, change web.ProviderChange) error {
	return a.reconfigure(func() error {
		moves, err := a.config.CheckProvider(name, change.BaseURL, change.Key)
		if err == nil && (moves || change.RemoveKey) && a.config.HasKey(name) {
			err = config.SetSecret(ctx, a.home, "api_keys."+name, "")
		}
		if err == nil && change.BaseURL != "" {
			err = config.Set(ctx, a.home, "providers."+name+".base_url", change.BaseURL)
		}
		if err == nil && change.Protocol != "" {
			err = config.Set(ctx, a.home, "providers."+name+".protocol", change.Protocol)
		}
		if err == nil && change.Key != "" {
			err = config.SetSecret(ctx, a.home, "api_keys."+name, change.Key)
		}
		return err
	})
}

// UseFor is `hone model use` for a running server.
func (a *app) UseFor(ctx context.Context, role, model string) (warning string, err error) {
	var said strings.Builder
	err = a.reconfigure(func() error {
		err := a.setup(&said).Use(ctx, role, model)
		if err == nil && role == "chat" {
			a.modelFlag = strings.TrimSpace(model)
		}
		return err
	})
	return strings.TrimSpace(said.String()), err
}

// LearnsFromClients is false while config.yaml is broken.
func (a *app) LearnsFromClients() bool {
	c, err := config.Load(a.home, a.getenv)
	return err == nil && c.Web.LearnFromClients
}

// SetLearnsFromClients saves the choice, which each request reads.
func (a *app) SetLearnsFromClients(ctx context.Context, learn bool) error {
	return config.Set(ctx, a.home, "web.learn_from_clients", strconv.FormatBool(learn))
}
