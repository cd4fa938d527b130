package studio

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/data"
	"hone/facades/command"
	"hone/facades/web"
)

const exchangesShown = 20

// exchange is a turn as the chat shows it: what is stored, and what only its events have told so far.
type exchange struct {
	core.Exchange
	Live web.Live
}

// Verdict says why the turn had its skill, or none.
func (e exchange) Verdict() string {
	return command.Verdict(data.Turn{
		State: e.State, Mode: e.Mode, Skill: e.Skill, SkillVersion: e.SkillVersion, RouteScore: e.RouteScore,
		Model: e.Model, Millis: e.Millis, InputTokens: e.InputTokens, OutputTokens: e.OutputTokens,
	}, e.Why)
}

// Open reports whether the turn has yet to end.
func (e exchange) Open() bool { return e.State == data.TurnAccepted }

// Attached names the files that came with the request.
func (e exchange) Attached() (names []string) {
	for line := range strings.Lines(e.Material) {
		if label, found := strings.CutPrefix(line, "[Attached: "); found {
			name, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(label), "]"), ",")
			names = append(names, name)
		}
	}
	return names
}

type sessionQuery struct {
	Session string `query:"session"`
	Query   string `query:"q"`
	From    string `query:"from"` // the cursor of the list of sessions
}

func (s *Studio) sessions(in sessionQuery) (view, error) {
	list, err := s.agent.Conversations(owner.In(in.Session), in.Query, data.Paging{Cursor: in.From, Limit: 30})
	return view{"Session": in.Session, "Query": in.Query, "Sessions": list}, err
}

func (s *Studio) sessionList(c echo.Context, in sessionQuery) error {
	v, err := s.sessions(in)
	if err != nil {
		return err
	}
	return s.send(c, http.StatusOK, "chat", "sessions", v)
}

// chat shows a session's end or, for a fact's source, the page that ends with one turn.
func (s *Studio) chat(c echo.Context, in struct {
	sessionQuery
	Cursor string `query:"cursor"`
	Turn   int64  `query:"turn"`
}) error {
	if in.Turn != 0 {
		message, err := s.agent.DB.RequestOf(in.Turn)
		if err != nil {
			return err
		}
		in.Session, in.Cursor = message.Session, strconv.FormatInt(message.ID+1, 10)
	}
	v, err := s.sessions(in.sessionQuery)
	v["Model"], v["Agent"], v["Past"] = s.agent.In(in.Session).Models(), data.AgentOf(in.Session), in.Cursor != ""
	if in.Session == "" {
		return s.page(c, "chat", "Chat", v, err)
	}
	page, readErr := s.agent.Conversation(owner, in.Session, data.Paging{Cursor: in.Cursor, Limit: exchangesShown})
	if v["Agent"] != "" && errors.Is(readErr, data.ErrNotFound) { // it is yet to begin
		return s.page(c, "chat", "Chat", v, err)
	}
	shown := data.Convert(page, func(e core.Exchange) exchange { return exchange{e, s.server.Live(e.Turn)} })
	slices.Reverse(shown.Items)
	v["Thread"] = shown
	return s.page(c, "chat", "Chat", v, err, readErr)
}

func (s *Studio) turn(c echo.Context, in byID) error {
	live := s.server.Live(in.ID) // first: a turn is stored before its last event, so it is never seen neither running nor ended
	stored, err := s.agent.Exchange(owner, in.ID)
	if err != nil {
		return err
	}
	return s.send(c, http.StatusOK, "chat", "turn", exchange{stored, live})
}

// command runs a line that begins with a slash. One that names a skill is a message, and gets no content.
func (s *Studio) command(c echo.Context, in struct {
	Body struct {
		Line    string `json:"line"`
		Session string `json:"session,omitempty"`
	}
}) error {
	cmd, words, found := command.Find(in.Body.Line)
	if name := command.Slashed(in.Body.Line); !found {
		if _, err := s.agent.In(in.Body.Session).Skills.Read(name); name != "" && errors.Is(err, data.ErrNotFound) {
			return fmt.Errorf("the command or skill /%s was %w; /help lists them", name, data.ErrNotFound)
		}
		return c.NoContent(http.StatusNoContent)
	}
	chat := &command.Chat{Agent: s.agent, Models: s.server.Settings, Facade: "web", Place: command.InChat}
	chat.Continue(in.Body.Session)
	chat.SetAttended(true)
	reply, err := cmd.Call(c.Request().Context(), chat, words)
	if reply.Stop {
		_, err = s.agent.Stop(in.Body.Session)
	}
	if core.IsIncognito(chat.Session()) {
		chat.Continue(in.Body.Session)
		reply, err = command.Reply{}, web.ErrIncognito
	}
	if first, _ := s.agent.DB.FirstMessage(chat.Session()); first == 0 && cmd.Name == "agent" && data.AgentOf(chat.Session()) == "" {
		chat.Continue("") // there is no conversation with the default agent to go back to
	}
	v := view{"Line": in.Body.Line, "Reply": reply, "Session": chat.Session()}
	if err != nil {
		v["Problem"] = s.agent.Models().Secrets.Redact(err.Error())
	} else if proposal, isOne := reply.Data.(core.Proposal); isOne {
		v["Proposal"] = proposal.ID
	}
	v["Kinds"] = map[command.BlockKind]string{command.Title: "title", command.Hint: "hint", command.Markdown: "markdown", command.Diff: "diff", command.Table: "table"}
	return s.send(c, http.StatusOK, "chat", "command", v)
}
