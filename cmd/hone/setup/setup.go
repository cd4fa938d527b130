// Package setup gets a machine from nothing to a model that answers, and says
// what is wrong when it no longer does. It asks in plain lines, and installs,
// downloads or picks a hosted provider only with the owner's consent. It imports
// config, data and llm.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hone/cmd/hone/config"
	"hone/data"
)

// Setup is one set-up conversation. Its methods update Config as they save.
type Setup struct {
	Home   data.Home
	Config *config.Config
	Getenv func(string) string
	In     io.Reader
	Out    io.Writer // questions and progress

	Interactive bool // a person types at In; otherwise it is never read
	Yes         bool // take the default of every question

	Environ []string // what child processes inherit, less secrets; nil means this process's
	Machine *Machine // nil means this one
}

// Init sets up what is missing. When nothing is, it prints nothing, and makes
// requests only to the Ollama servers that are configured.
func (s *Setup) Init(ctx context.Context) error {
	if s.Config.Model != "" {
		if err := s.confirmZone(ctx); err != nil {
			return err
		}
		return s.printable(s.readyAll(ctx))
	}
	for _, variable := range []string{"HONE_BASE_URL", "HONE_API_KEY"} {
		// It would attach itself to whichever provider was chosen here.
		if s.Getenv(variable) != "" {
			return fmt.Errorf("%s is set, but no model is: set HONE_MODEL too, like openai/<id> or ollama/<name>", variable)
		}
	}
	if !s.Interactive && !s.Yes {
		return errors.New("no model is set up, and there is no terminal to ask in: run `hone init` in one, " +
			"accept its defaults with `hone init --yes` (or `make run YES=1`), or set HONE_MODEL")
	}
	// The zone comes first, so that the owner can walk away from a download.
	if err := s.confirmZone(ctx); err != nil {
		return err
	}
	name, err := s.chooseModel(ctx)
	if err != nil {
		return s.printable(err)
	}
	if err := s.save(ctx, "chat", name); err != nil {
		return err
	}
	s.offerEmbedding(ctx)
	s.say("Hone will use %s. The settings are in %s.", name, s.Home.Path(config.File))
	return nil
}

// role is one use of a configured model.
type role struct{ role, name string }

func (s *Setup) roles() []role {
	roles := []role{{"chat", s.Config.Model}}
	for _, name := range s.Config.Fallback {
		roles = append(roles, role{"fallback", name})
	}
	roles = append(roles, role{"reflection", s.Config.ReflectionModel}, role{"strong", s.Config.StrongModel}, role{"embedding", s.Config.EmbedModel})
	return slices.DeleteFunc(roles, func(r role) bool { return r.name == "" })
}

// readyAll fails only when no model is left to chat with.
func (s *Setup) readyAll(ctx context.Context) error {
	var problems []error
	canChat, seen := false, map[string]bool{}
	for _, r := range s.roles() {
		if seen[r.name] {
			continue
		}
		seen[r.name] = true
		if err := s.ready(ctx, r.name); err != nil {
			problems = append(problems, err)
		} else if r.role == "chat" || r.role == "fallback" {
			canChat = true
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !canChat {
		return errors.Join(problems...)
	}
	for _, problem := range problems {
		s.say("Warning: %v", problem)
	}
	return nil
}

// ready brings up a configured model as far as that is in Hone's hands.
func (s *Setup) ready(ctx context.Context, name string) error {
	endpoint, err := s.Config.Endpoint(name)
	if err != nil || !s.managed(endpoint) {
		return err
	}
	server, err := s.ensure(ctx, endpoint, false)
	if err != nil {
		return err
	}
	probe, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	if held, err := server.Has(probe, endpoint.Model); held || err != nil {
		return nil // a gateway may pass on chat and nothing else
	}
	if !s.confirm(ctx, fmt.Sprintf("Ollama does not have %s. Download it?", endpoint.Model)) {
		return fmt.Errorf("%s is not downloaded: run `hone model pull %s`", name, endpoint.Model)
	}
	pulled, err := s.pull(ctx, server, endpoint.Model)
	if err == nil && !sameModel(pulled, endpoint.Model) {
		err = fmt.Errorf("that model goes by another name here: run `hone model use %s/%s`", endpoint.Provider, pulled)
	}
	return err
}

// sameModel compares names as Ollama does.
func sameModel(a, b string) bool {
	return strings.EqualFold(strings.TrimSuffix(a, ":latest"), strings.TrimSuffix(b, ":latest"))
}

// Use checks a model and saves it for a role: chat, reflection or embedding.
// For the last two, "none" goes back to the default. A server that is merely
// down earns a warning, as the owner may be setting up ahead.
func (s *Setup) Use(ctx context.Context, role, name string) error {
	if key, _ := s.setting(role); key == "" {
		return fmt.Errorf("unknown role %q; use chat, reflection or embedding", role)
	}
	if name = strings.TrimSpace(name); name == "none" && role != "chat" {
		return s.save(ctx, role, "")
	}
	// Naming the provider here is the consent that its key waits for.
	trial, trialConfig := *s, *s.Config
	trialConfig.Fallback = append(slices.Clone(trialConfig.Fallback), name)
	if role == "chat" && trialConfig.Model == "" {
		trialConfig.Override(name) // HONE_BASE_URL and HONE_API_KEY will be this model's
	}
	trial.Config = &trialConfig
	if err := trial.vet(ctx, role, name); err != nil {
		return s.printable(err)
	}
	if err := s.save(ctx, role, name); err != nil {
		return err
	}
	variable := map[string]string{"chat": "HONE_MODEL", "embedding": "HONE_EMBED_MODEL"}[role]
	if variable != "" && s.Getenv(variable) != "" && s.Getenv(variable) != name {
		s.say("Warning: %s is set, and wins over what was saved.", variable)
	}
	return nil
}

func (s *Setup) vet(ctx context.Context, role, name string) error {
	provider, _ := config.Split(name)
	former, _ := config.Split(s.Config.Model)
	if role == "chat" && former != "" && provider != former && s.Getenv("HONE_MODEL") == "" && s.Getenv("HONE_API_KEY") != "" {
		return fmt.Errorf("HONE_API_KEY holds %s's key, and would go to %s from now on; unset it first", former, provider)
	}
	endpoint, err := s.Config.Endpoint(name)
	if err != nil {
		return err
	}
	if s.managed(endpoint) && endpoint.Local() {
		if err := s.ready(ctx, name); err != nil {
			return err
		}
	}
	finding, passing := s.examine(ctx, role, name)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !finding.OK && !passing:
		return fmt.Errorf("%s. %s", finding.Detail, finding.Fix)
	case !finding.OK:
		s.say("Warning: %s. %s", finding.Detail, finding.Fix)
	}
	return nil
}

func (s *Setup) setting(role string) (key string, value *string) {
	switch role {
	case "chat":
		return "model", &s.Config.Model
	case "reflection":
		return "reflection_model", &s.Config.ReflectionModel
	case "embedding":
		return "embed_model", &s.Config.EmbedModel
	}
	return "", nil
}

func (s *Setup) save(ctx context.Context, role, name string) error {
	key, value := s.setting(role)
	if err := config.Set(ctx, s.Home, key, name); err != nil {
		return err
	}
	if role == "chat" {
		s.Config.Override(name)
	}
	*value = name
	return nil
}

// confirmZone saves the owner's time zone, once. With nobody to confirm it, the
// system's stays in use unsaved.
func (s *Setup) confirmZone(ctx context.Context) error {
	if s.Config.Timezone != "" || !s.Interactive && !s.Yes {
		return nil
	}
	zone := s.detectZone()
	if s.Yes {
		s.say("Time zone: %s.", zone)
	}
	for !s.Yes {
		answer, err := s.ask(ctx, fmt.Sprintf("Your time zone [%s]:", zone))
		if err != nil {
			return err
		}
		if agrees(answer) {
			break
		}
		if _, err = config.Zone(answer); err == nil {
			zone = answer
			break
		}
		s.say("%v", err)
	}
	if err := config.Set(ctx, s.Home, "timezone", zone); err != nil {
		return err
	}
	s.Config.Timezone = zone
	return nil
}

func (s *Setup) detectZone() string {
	link, _ := os.Readlink(s.machine().Localtime) // a copy or nothing has no name to give
	named, _ := os.ReadFile(filepath.Join(filepath.Dir(s.machine().Localtime), "timezone"))
	for _, name := range []string{strings.TrimPrefix(s.Getenv("TZ"), ":"), link, strings.TrimSpace(string(named))} {
		if _, below, found := strings.Cut(name, "zoneinfo/"); found {
			name = below
		}
		if _, err := config.Zone(name); err == nil {
			return name
		}
	}
	return "UTC"
}
