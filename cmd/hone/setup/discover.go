package setup

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"hone/cmd/hone/config"
	"hone/llm"
	"hone/llm/anthropic"
	"hone/llm/ollama/manage"
)

// Available returns the provider/model names that the owner's own servers
// offer. It starts nothing, and asks no hosted provider.
func (s *Setup) Available(ctx context.Context) []string {
	var chatting, embedding []string
	for _, model := range s.localModels(ctx) {
		if model.Chat {
			chatting = append(chatting, model.Name)
		} else {
			embedding = append(embedding, model.Name)
		}
	}
	return append(chatting, embedding...) // a newcomer takes the first, so those that only embed come last
}

// localModels names each model provider/model. A server that is down has none.
func (s *Setup) localModels(ctx context.Context) []manage.Model {
	servers := s.localServers()
	found := make([][]manage.Model, len(servers))
	var probes sync.WaitGroup
	for i, endpoint := range servers {
		probes.Go(func() {
			models, _ := s.models(ctx, endpoint)
			// Tools are what an assistant misses most, so those models lead.
			for _, tools := range []bool{true, false} {
				for _, model := range models {
					if model.Tools == tools && s.clean(model.Name) == model.Name {
						model.Name = endpoint.Provider + "/" + model.Name
						found[i] = append(found[i], model)
					}
				}
			}
		})
	}
	probes.Wait()
	return slices.Concat(found...)
}

// localServers is Ollama, LM Studio and whatever else the owner has configured
// on this machine. The ports of llama.cpp and vLLM are too common to try unasked.
func (s *Setup) localServers() []llm.Endpoint {
	providers := append([]string{"ollama", "lmstudio"}, slices.Sorted(maps.Keys(s.Config.Providers))...)
	for _, r := range s.roles() {
		provider, _ := config.Split(r.name)
		providers = append(providers, provider)
	}
	given := strings.TrimSpace(s.Getenv("HONE_BASE_URL"))
	var servers []llm.Endpoint
	for i, provider := range providers {
		endpoint, err := s.Config.Server(provider)
		switch {
		case err != nil || slices.Index(providers, provider) < i:
		case given != "" && provider != s.Config.Bound():
		case given != "" || endpoint.Local() || s.managed(endpoint):
			servers = append(servers, endpoint)
		}
	}
	return servers
}

func (s *Setup) models(ctx context.Context, endpoint llm.Endpoint) ([]manage.Model, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	switch s.Config.Protocol(endpoint.Provider) {
	case config.OpenAI:
		return openAIModels(ctx, endpoint)
	case config.Anthropic:
		return openAIModels(ctx, anthropic.Endpoint(endpoint)) // its list has the same shape
	}
	server, err := manage.New(endpoint)
	if err != nil {
		return nil, err
	}
	return server.Models(ctx)
}

func openAIModels(ctx context.Context, endpoint llm.Endpoint) ([]manage.Model, error) {
	var list struct {
		Data []struct {
			ID string `json:"id"`
		} `json:"data"`
	}
	if err := endpoint.GetJSON(ctx, "models", nil, &list); err != nil {
		return nil, err
	}
	var models []manage.Model
	for _, entry := range list.Data {
		// The protocol does not say what a model is for.
		models = append(models, manage.Model{Name: entry.ID, Chat: !strings.Contains(strings.ToLower(entry.ID), "embed")})
	}
	return models, nil
}
