package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"hone/core/tools"
)

const (
	maxHits       = 8
	maxSnippet    = 300 // characters
	searchTimeout = 10 * time.Second
)

type searchArgs struct {
	Query string `json:"query"`
}

type hit struct{ title, url, snippet string }

func (o Options) prepareSearch(env tools.Env, args searchArgs) (tools.Call, error) {
	query := oneLine(args.Query)
	if query == "" {
		return tools.Call{}, errors.New("query is empty; give a few words to search for")
	}
	return tools.Call{
		Action: tools.Action{Effect: tools.Fetches, Summary: "search the web for " + query},
		Run: func(ctx context.Context) (tools.Result, error) {
			hits, err := o.search(ctx, query)
			if err != nil {
				return tools.Result{}, err
			}
			return list(hits, env.Secrets.Redact), nil
		},
	}, nil
}

// search returns the hits of the first service that has any. It fails only if none answered.
func (o Options) search(ctx context.Context, query string) ([]hit, error) {
	chain := o.services(query)
	var failures []error
	for _, s := range chain {
		hits, err := limited(ctx, searchTimeout, func(ctx context.Context) ([]hit, error) { return s.ask(ctx, o.Guard) })
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %s", s.name, s.hideKey(err.Error())))
		case len(hits) > 0:
			return hits, nil
		}
	}
	if len(failures) < len(chain) {
		return nil, nil
	}
	return nil, fmt.Errorf("every search service failed:\n%w", errors.Join(failures...))
}

// service is one search engine, with its request for one query.
type service struct {
	name, key string
	request   request
	own       bool   // the owner set the endpoint
	denied    string // the next step when it refuses us
	parse     func(body []byte) ([]hit, error)
}

func (s service) ask(ctx context.Context, g Guard) ([]hit, error) {
	r := s.request
	r.stay = true // a redirect would hand the key, or the query of a "!bang", to someone else
	if endpoint, err := url.Parse(r.url); err == nil && s.own {
		r.hosts = []string{endpoint.Host}
	}
	got, err := g.send(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case got.code == http.StatusUnauthorized || got.code == http.StatusForbidden:
		return nil, fmt.Errorf("%s; %s", got.status(), s.denied)
	case got.code >= http.StatusMultipleChoices:
		return nil, errors.New(got.status())
	}
	hits, err := s.parse(got.body)
	return usable(hits), err
}

// hideKey is for a broken response, which net/http quotes in its error.
func (s service) hideKey(text string) string {
	if s.key == "" {
		return text
	}
	return strings.ReplaceAll(text, s.key, "[key]")
}

// usable keeps the first hits that have a web address of their own.
func usable(hits []hit) (kept []hit) {
	for _, h := range hits {
		address, err := Address(h.url)
		seen := slices.ContainsFunc(kept, func(k hit) bool { return k.url == address })
		if err == nil && !seen && len(kept) < maxHits {
			kept = append(kept, hit{h.title, address, h.snippet})
		}
	}
	return kept
}

func list(hits []hit, redact func(string) string) tools.Result {
	if len(hits) == 0 {
		return tools.Result{Text: "No results. Try other words.", Own: true}
	}
	short := func(text string) string {
		return fmt.Sprintf("%.*s", maxSnippet, oneLine(redact(text))) // half a secret would not be recognised later
	}
	var entries, links []string
	for i, h := range hits {
		entries = append(entries, strings.TrimSpace(fmt.Sprintf("%d. %s\n%s\n%s", i+1, short(h.title), h.url, short(h.snippet))))
		links = append(links, h.url)
	}
	return tools.Result{Text: strings.Join(entries, "\n\n"), Links: links}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
