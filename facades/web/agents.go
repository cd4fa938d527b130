package web

import (
	"context"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/core/agents"
	"hone/data"
)

type (
	newAgent struct {
		Name string `json:"name"`
		Text string `json:"text" doc:"the whole AGENT.md"`
	}
	agentEdit struct {
		Text string `json:"text" doc:"the whole AGENT.md"`
		Base string `json:"base" doc:"the hash of the text that was edited; 409 if the file has changed since"`
	}
	agentWish struct {
		Sentence string `json:"sentence" doc:"what the agent is for"`
	}
	agentList struct {
		data.Page[agents.Agent]
		Problems []string `json:"problems" doc:"names each broken agent, with its line"`
	}
	errand struct {
		Task     string `json:"task"`
		To       string `json:"to,omitempty" doc:"an agent, or strong; a subagent unless given"`
		Session  string `json:"session,omitempty" doc:"that gets the result; empty starts a new one"`
		Attended bool   `json:"attended,omitempty" doc:"the client will answer asking events; otherwise a call that needs consent is denied"`
	}
)

type agentKey struct{}

// PerAgent has a handler work on the agent that the query names, which AgentIn then gives it.
func (s *Server) PerAgent(handle echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		name, err := s.Agent.FindAgent(c.QueryParam("agent"))
		if err != nil {
			return err
		}
		c.SetRequest(c.Request().WithContext(context.WithValue(c.Request().Context(), agentKey{}, name)))
		return handle(c)
	}
}

// AgentIn returns the agent that a request is for. Outside PerAgent, that is the default one.
func (s *Server) AgentIn(ctx context.Context) *core.AgentCore {
	name, _ := ctx.Value(agentKey{}).(string)
	return s.Agent.For(name)
}

// scopeIn returns the owner's scope with that agent.
func (s *Server) scopeIn(ctx context.Context) data.Scope { return s.AgentIn(ctx).DB.Scope() }

func (s *Server) perAgent(r route) route {
	r.handle, r.perAgent = s.PerAgent(r.handle), true
	return r
}

func (s *Server) allPerAgent(routes []route) []route {
	for i, r := range routes {
		routes[i] = s.perAgent(r)
	}
	return routes
}

func (s *Server) agentRoutes() []route {
	return []route{
		op("GET /agents", "List the agents, the default one first", func(ctx context.Context, p data.Paging) (agentList, error) {
			usable, problems := s.Agent.ListAgents(ctx)
			list := agentList{data.Slice(usable, p), []string{}}
			for _, problem := range problems {
				list.Problems = append(list.Problems, s.Agent.Models().Secrets.Redact(problem.Error()))
			}
			return list, nil
		}),
		op("POST /agents", "Make an agent", func(ctx context.Context, in struct{ Body newAgent }) (core.AgentText, error) {
			return s.Agent.SaveAgent(ctx, in.Body.Name, in.Body.Text, "")
		}),
		op("POST /agent-drafts", "Have the model draft an agent; it is a preview until you post it to /agents", func(ctx context.Context, in struct{ Body agentWish }) (core.AgentDraft, error) {
			return s.Agent.DraftAgent(ctx, in.Body.Sentence)
		}),
		op("GET /agents/{name}", "Read an agent, or with default the assistant's own persona", func(ctx context.Context, in named) (core.AgentText, error) {
			return s.Agent.AgentText(ctx, in.Name)
		}),
		op("PUT /agents/{name}", "Replace an agent's AGENT.md", func(ctx context.Context, in struct {
			named
			Body agentEdit
		}) (core.AgentText, error) {
			return s.Agent.SaveAgent(ctx, in.Name, in.Body.Text, in.Body.Base)
		}),
		op("DELETE /agents/{name}", "Archive an agent's folder, and remove its schedules", func(ctx context.Context, in named) (core.DeletedAgent, error) {
			return s.Agent.DeleteAgent(ctx, in.Name)
		}),
		act("POST /agents/{name}/restore", "Bring a deleted agent back", func(ctx context.Context, in named) error { return s.Agent.RestoreAgent(ctx, in.Name) }),
		op("POST /tasks", "Delegate a task; its result comes to the session and the inbox", func(_ context.Context, in struct{ Body errand }) (core.Delegation, error) {
			return s.Agent.Delegate(core.Input{Session: in.Body.Session, Text: in.Body.Task, Attended: in.Body.Attended}, in.Body.To)
		}),
		op("GET /tasks/{id}", "Read a task; a delegated one names the session that holds its steps", func(_ context.Context, in byID) (core.TaskSummary, error) {
			return s.Agent.Task(in.ID)
		}),
	}
}
