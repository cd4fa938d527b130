package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"hone/llm"
)

// Price is what a million tokens cost, in a currency of the owner's choice.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

func (p *Price) fields() []field {
	return []field{
		{"input", amount(&p.Input)},
		{"output", amount(&p.Output)},
		{"cache_read", amount(&p.CacheRead)},
		{"cache_write", amount(&p.CacheWrite)},
	}
}

// readPrices takes any provider, since HONE_BASE_URL can bring one of any name.
func (c *Config) readPrices(d *document, node *yaml.Node, path string) {
	const unset = -1 // 0 is a price
	d.entries(node, path, func(key, value *yaml.Node) {
		if err := checkModelForm(key.Value); err != nil {
			d.fail(key, fmt.Errorf("%s: %w", path, err))
			return
		}
		price, name, before := Price{unset, unset, unset, unset}, join(path, key.Value), len(d.problems)
		d.section(value, name, price.fields())
		if (price.Input == unset || price.Output == unset) && len(d.problems) == before {
			d.fail(key, fmt.Errorf("%s: give both prices per million tokens, like {input: 3, output: 15}", name))
		}
		for _, cached := range []*float64{&price.CacheRead, &price.CacheWrite} {
			if *cached == unset {
				*cached = price.Input
			}
		}
		c.Prices[key.Value] = price
	})
}

// settlePrices reports each configured model that the daily cap would miss.
func (c *Config) settlePrices() error {
	// Calls are recorded under the endpoint's name, which Yandex spells its own way.
	for _, name := range slices.Sorted(maps.Keys(c.Prices)) {
		if endpoint, err := c.locate(name); err == nil {
			c.Prices[endpoint.Name()] = c.Prices[name]
		}
	}
	if c.DailyCap == 0 {
		return nil
	}
	var problems []error
	for _, name := range c.models() {
		// A model that cannot be located cannot be called either.
		if endpoint, err := c.locate(name); err == nil {
			problems = append(problems, c.checkPriced(name, endpoint))
		}
	}
	return errors.Join(problems...)
}

func (c *Config) checkPriced(name string, endpoint llm.Endpoint) error {
	if _, priced := c.Prices[endpoint.Name()]; priced || c.DailyCap == 0 || !endpoint.Hosted() {
		return nil
	}
	problem := c.capAt
	problem.Err = fmt.Errorf("daily_cap would not hold, because %s has no price; "+
		"under `prices:`, add `%s: {input: N, output: N}` per million tokens, with 0 if it is free", name, name)
	return &problem
}
