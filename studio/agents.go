package studio

import (
	"errors"
	"net/url"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/core/agents"
	"hone/data"
)

func (s *Studio) agents(c echo.Context, p data.Paging) error {
	usable, problems := s.agent.ListAgents(c.Request().Context())
	broken := s.agent.Agents.Broken()
	return s.page(c, "agents", "Agents", view{
		"Agents": data.Slice(usable, p), "Problems": problems[:min(len(problems), 10)], "Broken": broken, "Archived": data.Slice(s.agent.Agents.Archived(), data.Paging{}).Items,
	})
}

func (s *Studio) newAgent(c echo.Context) error {
	return s.page(c, "agents_new", "New agent", view{"Template": core.AgentTemplate})
}

// oneAgent shows an agent's file to edit, beside what it has learned.
func (s *Studio) oneAgent(c echo.Context, in named) error {
	ctx, few := c.Request().Context(), data.Paging{Limit: 10}
	agent, err := s.agent.AgentText(ctx, in.Name)
	if err != nil {
		return err
	} else if agent.Name == agents.Default {
		return s.page(c, "agents_one", "The default agent", view{"Agent": agent, "Default": true})
	}
	scope := data.Scope{Agent: agent.Name}
	skills, _, err := s.agent.For(agent.Name).SkillPage(ctx, "", few)
	facts, _, factsErr := s.agent.Facts(scope, "", "", few)
	chats, chatsErr := s.agent.Conversations(scope, "", few)
	return s.page(c, "agents_one", agent.Name, view{
		"Agent": agent, "Skills": skills, "Facts": facts, "Chats": chats, "Session": core.NewSession(agent.Name),
	}, errors.Join(err, factsErr, chatsErr))
}

// of returns the agent that a page is about.
func (s *Studio) of(c echo.Context) *core.AgentCore { return s.server.AgentIn(c.Request().Context()) }

// agentQuery ends the address of a page or route that is to be about an agent.
func agentQuery(name string) string {
	if name == "" {
		return ""
	}
	return "?agent=" + url.QueryEscape(name)
}
