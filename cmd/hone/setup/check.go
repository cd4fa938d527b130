package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"hone/cmd/hone/config"
	"hone/llm"
	"hone/llm/ollama/manage"
)

const callLimit = time.Minute

// Finding is the result of one check.
type Finding struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Check examines each configured model, the time zone and who can read the
// secrets. It changes nothing. A hosted model gets one request of a few tokens.
func (s *Setup) Check(ctx context.Context) []Finding {
	roles := s.roles()
	findings := make([]Finding, len(roles))
	var checks sync.WaitGroup
	for i, r := range roles {
		checks.Go(func() { findings[i], _ = s.examine(ctx, r.role, r.name) })
	}
	checks.Wait()
	if s.Config.Model == "" {
		findings = slices.Insert(findings, 0, Finding{Name: "chat model", Detail: "none is set", Fix: "Run `hone init`, or set HONE_MODEL"})
	}
	return append(findings, s.checkZone(), s.checkSecrets())
}

// examine checks one model. Passing marks a failure that time alone may cure.
func (s *Setup) examine(ctx context.Context, role, name string) (finding Finding, passing bool) {
	finding = Finding{Name: role + " model"}
	client, endpoint, err := s.Config.Connect(name)
	if err != nil {
		finding.Detail, finding.Fix = s.clean(name+" cannot be used"), s.clean(err.Error())
		return finding, false
	}
	listed, err := s.listed(ctx, endpoint, role)
	if !listed && err == nil {
		err = call(ctx, client, role)
	}
	if err == nil {
		finding.OK, finding.Detail = true, s.clean(name+" is ready at "+endpoint.BaseURL)
		return finding, false
	}
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		failure = endpoint.Fail(llm.Stalled, err.Error())
	}
	failure.Advice = cmp.Or(s.advice(endpoint, failure.Kind), failure.Advice)
	finding.Detail, finding.Fix = s.clean(failure.Cause()), s.clean(strings.TrimPrefix(failure.Error(), failure.Cause()+". "))
	return finding, !slices.Contains([]llm.Kind{llm.Auth, llm.NotFound, llm.BadRequest}, failure.Kind)
}

// listed settles the matter from a keyless server's list where it can, which
// spares loading the model. A list proves nothing about a key: several
// providers show theirs to anyone.
func (s *Setup) listed(ctx context.Context, endpoint llm.Endpoint, role string) (bool, error) {
	if endpoint.APIKey != "" || !endpoint.Local() && !s.managed(endpoint) {
		return false, nil
	}
	models, _ := s.models(ctx, endpoint) // a real call explains a failure better
	at := slices.IndexFunc(models, func(m manage.Model) bool { return sameModel(m.Name, endpoint.Model) })
	if at < 0 || models[at].Cloud || role == "embedding" && models[at].Chat {
		return false, nil
	}
	if role != "embedding" && !models[at].Chat && s.managed(endpoint) {
		failure := endpoint.Fail(llm.BadRequest, "it is an embedding model")
		failure.Advice = "Choose a chat model with `hone model`"
		return false, failure
	}
	return true, nil
}

func call(ctx context.Context, client config.Client, role string) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	if role == "embedding" {
		_, _, err := client.Embed(ctx, []string{"hello"})
		return err
	}
	_, err := llm.Collect(ctx, client, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Say OK."}}, MaxTokens: 16}, nil)
	// A reasoning model uses the tokens up before its first word, which some servers call an error.
	if failure, ok := errors.AsType[*llm.Error](err); ok && (failure.Kind == llm.Empty || failure.Mentions("output limit was reached")) {
		return nil
	}
	return err
}

// advice is the next step where set-up knows a better one than the client does.
func (s *Setup) advice(endpoint llm.Endpoint, kind llm.Kind) string {
	if kind == llm.Unreachable && endpoint.Provider == "ollama" && endpoint.Local() {
		return "Run `hone init`, which starts Ollama"
	}
	for _, preset := range config.Presets() {
		for _, variable := range preset.KeyVariables {
			if kind == llm.Auth && endpoint.APIKey != "" && strings.TrimSpace(s.Getenv(variable)) == endpoint.APIKey {
				return "Check the key in " + variable
			}
		}
	}
	return ""
}

func (s *Setup) checkZone() Finding {
	if s.Config.Timezone != "" {
		return Finding{Name: "time zone", OK: true, Detail: s.Config.Timezone}
	}
	zone := s.detectZone()
	return Finding{
		Name:   "time zone",
		Detail: "none is set, so dates follow this machine's, " + zone,
		Fix:    fmt.Sprintf("Run `hone init`, or add `timezone: %s` to %s", zone, s.Home.Path(config.File)),
	}
}

func (s *Setup) checkSecrets() Finding {
	path := s.Home.Path(config.SecretsFile)
	finding := Finding{Name: config.SecretsFile}
	switch info, err := os.Stat(path); {
	case errors.Is(err, os.ErrNotExist):
		finding.OK, finding.Detail = true, "no secrets are saved"
	case err != nil:
		finding.Detail, finding.Fix = err.Error(), "Check the permissions of "+string(s.Home)
	case info.Mode().Perm()&0o077 != 0:
		finding.Detail = fmt.Sprintf("other users have access to it (mode %04o)", info.Mode().Perm())
		finding.Fix = fmt.Sprintf("Run `chmod 600 %s`", path)
	default:
		finding.OK, finding.Detail = true, "only you can read it"
	}
	return finding
}
