package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hone/data/search"
)

// Complete lists the ways to finish a line that begins with a slash.
func (c *Chat) Complete(line string) []Completion {
	var options []Completion
	spaces := strings.Count(line, " ")
	for _, cmd := range c.Menu() {
		words := strings.Fields(cmd.Name)
		switch {
		case spaces < len(words):
			option := Completion{Line: "/" + strings.Join(words[:spaces+1], " "), Help: cmd.Help}
			if !slices.ContainsFunc(options, func(o Completion) bool { return o.Line == option.Line }) {
				options = append(options, option)
			}
		case spaces == len(words) && strings.HasPrefix(line, "/"+cmd.Name+" "):
			first, _, _ := strings.Cut(cmd.Args, " ")
			options = append(options, c.Values(first, "/"+cmd.Name+" ")...)
		}
	}
	if spaces == 0 {
		options = append(options, c.Values("SKILL", "/")...)
	}
	return slices.DeleteFunc(options, func(o Completion) bool { return !strings.HasPrefix(o.Line, line) })
}

// Values lists what an argument can be, each after the prefix. A failure just leaves the list short.
func (c *Chat) Values(argument, prefix string) (options []Completion) {
	add := func(value any, help string) {
		options = append(options, Completion{Line: fmt.Sprint(prefix, value), Help: search.Clip(help, 80)})
	}
	if !c.Scope.Owner() {
		return nil
	}
	c = c.Current()
	switch strings.Trim(argument, "[]") {
	case "AGENT":
		usable, _ := c.Agent.Agents.Scan()
		for _, agent := range usable {
			add(agent.Name, agent.Description)
		}
	case "SKILL":
		if catalog, err := c.Agent.Skills.Scan(context.Background()); err == nil {
			for _, entry := range catalog.Entries {
				add(entry.Name, entry.Description)
			}
		}
	case "TARGET":
		targets, _ := c.Agent.Targets()
		for _, t := range targets {
			add(t.Name, t.Kind)
		}
	case "ID":
		proposals, _ := c.Agent.Proposals(context.Background())
		for _, p := range proposals {
			add(p.ID, fmt.Sprintf("%s %s", p.Kind, p.Skill))
		}
	case "SESSION":
		sessions, _ := c.Agent.DB.For(c.Scope).Sessions(20)
		for _, session := range sessions {
			add(session.ID, session.Title)
		}
	}
	return options
}

func help(_ context.Context, c *Chat, _ []string) (Reply, error) {
	reply := listing(c.Menu(), "", []string{"Command", "Does"}, func(cmd Command) []string {
		return []string{strings.TrimSpace("/" + cmd.Name + " " + cmd.Args), cmd.Help}
	})
	if c.Scope.Owner() {
		reply.Blocks = append(reply.Blocks, hint("/<skill-name> TEXT answers with that skill."))
	}
	return reply, nil
}
