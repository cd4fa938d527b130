package config

import (
	"fmt"
	"net/url"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Web is the settings of the web server.
type Web struct {
	Hosts            []string // the names that it goes by, besides localhost
	LearnFromClients bool     // messages to /v1 count as the owner's own words
}

func (w *Web) fields() []field {
	return []field{{"hosts", w.readHosts}, {"learn_from_clients", boolean(&w.LearnFromClients)}}
}

// readHosts takes a list, or names parted by commas. People also paste an address, of which the host counts.
func (w *Web) readHosts(value *yaml.Node, _ string) error {
	for _, item := range items(value) {
		names, err := scalar(resolve(item))
		if err != nil {
			return err
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", " ")) {
			u, err := url.Parse("//" + strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://"))
			if err != nil || u.Hostname() == "" || strings.Contains(name, "*") {
				return fmt.Errorf("%q names no single host; write it like hone.example.com", name)
			}
			w.Hosts = append(w.Hosts, u.Host)
		}
	}
	return nil
}
