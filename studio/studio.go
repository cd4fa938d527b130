// Package studio is the web UI: Go templates, and a few ES modules that change things through the
// API. All of it is embedded, and none of it is read before the first page is asked for. It is a
// facade, with no business logic, and may import what a facade may.
package studio

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	template "github.com/DataDog/datadog-agent/pkg/template/html"
	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/data"
	"hone/facades/markup"
	"hone/facades/web"
)

//go:embed templates assets
var files embed.FS

// owner is whose sessions and memory Studio shows.
var owner data.Scope

// Studio is the pages of one server.
type Studio struct {
	server *web.Server
	agent  *core.AgentCore
	parsed sync.Map // templates, by name
}

// New returns the UI for a server.
func New(server *web.Server) *Studio { return &Studio{server: server, agent: server.Agent} }

// Mount implements web.UI.
func (s *Studio) Mount(ui *echo.Group) {
	for route, handle := range map[string]echo.HandlerFunc{
		"":                   bound(s.chat),
		"/":                  bound(s.chat),
		"/chat":              bound(s.chat),
		"/chat/sessions":     bound(s.sessionList),
		"/chat/turns/:id":    bound(s.turn),
		"/voice":             bound(s.voice),
		"/voice/tasks":       bound(s.voiceTasks),
		"/voice/preview":     s.padPreview,
		"/status":            s.status,
		"/proposals":         bound(s.proposals),
		"/proposals/:id":     bound(s.proposal),
		"/skills":            s.server.PerAgent(bound(s.skills)),
		"/skills/:name":      s.server.PerAgent(bound(s.skill)),
		"/skills/:name/edit": s.server.PerAgent(bound(s.editSkill)),
		"/new-skill":         s.server.PerAgent(bound(s.editSkill)),
		"/agents":            bound(s.agents),
		"/agents/:name":      bound(s.oneAgent),
		"/new-agent":         s.newAgent,
		"/memory":            s.server.PerAgent(bound(s.facts)),
		"/memory/history":    s.server.PerAgent(bound(s.changes)),
		"/memory/forget":     s.server.PerAgent(bound(s.forget)),
		"/memory/:folder":    s.server.PerAgent(bound(s.notes)),
		"/overview":          bound(s.overview),
		"/schedules":         bound(s.schedules),
		"/schedules/:id":     bound(s.runs),
		"/targets":           s.targets,
		"/tasks":             bound(s.tasks),
		"/audit":             bound(s.audit),
		"/files":             bound(s.folder),
		"/files/view":        bound(s.file),
		"/tools":             bound(s.tools),
		"/settings":          bound(s.settings),
		"/assets/:name":      asset,
	} {
		ui.GET(route, handle)
	}
	ui.POST("/chat/command", bound(s.command))
	ui.POST("/skills/:name/conflict", s.server.PerAgent(bound(s.conflict)))
}

func bound[In any](handle func(echo.Context, In) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		var in In
		if err := web.Bind(c, &in); err != nil {
			return err
		}
		return handle(c, in)
	}
}

type byID struct {
	ID int64 `path:"id"`
}

// view is what a page shows.
type view map[string]any

// frame is what stands around every page.
type frame struct {
	Title, Section string
	CSRF, Theme    string
	Waiting        int
	Inbox          []core.Unread
	Page           view
}

func (s *Studio) frame(c echo.Context) (f frame, err error) {
	f.CSRF, f.Theme = web.CSRF(c), theme(c)
	waiting, waitErr := s.agent.Waiting()
	inbox, err := s.agent.Inbox(data.Paging{Limit: 3})
	f.Waiting, f.Inbox = waiting, inbox.Items
	return f, errors.Join(err, waitErr)
}

func theme(c echo.Context) string {
	if cookie, err := c.Cookie("hone_theme"); err == nil && (cookie.Value == "light" || cookie.Value == "dark") {
		return cookie.Value
	}
	return "auto"
}

// page shows a template in the frame, unless gathering its view failed. The name's first word is its section.
func (s *Studio) page(c echo.Context, name, title string, v view, failures ...error) error {
	f, err := s.frame(c)
	if err := errors.Join(append(failures, err)...); err != nil {
		return err
	}
	f.Title, f.Page, v["URL"] = title, v, c.Request().URL
	v["Whose"], v["For"] = s.of(c).Name(), agentQuery(s.of(c).Name())
	if f.Section, _, _ = strings.Cut(name, "_"); v["Whose"] != "" {
		f.Section = "agents"
	}
	return s.send(c, http.StatusOK, name, "frame", f)
}

func (s *Studio) status(c echo.Context) error {
	f, err := s.frame(c)
	if err != nil {
		return err
	}
	return s.send(c, http.StatusOK, "problem", "status", f)
}

// Problem implements web.UI. It shows nothing of the owner's, as anyone may get it.
func (s *Studio) Problem(c echo.Context, status int, detail string) error {
	v := view{"Detail": detail, "LogIn": status == http.StatusUnauthorized || status == http.StatusTooManyRequests, "Next": c.Request().URL.RequestURI()}
	if next := c.Request().PostForm.Get("next"); next != "" {
		v["Next"] = next
	}
	title := http.StatusText(status)
	if v["LogIn"] == true {
		title = "Log in"
	}
	return s.send(c, status, "problem", "bare", frame{Title: title, Theme: theme(c), Page: v})
}

func (s *Studio) send(c echo.Context, status int, file, part string, content any) error {
	text, err := s.render(file, part, content)
	if err != nil {
		return err
	}
	return c.HTML(status, text)
}

// render runs one part of a template file. The whole result is cleaned of control characters, so no template can forget to.
func (s *Studio) render(file, part string, content any) (string, error) {
	t, found := s.parsed.Load(file)
	if !found {
		fresh, err := template.New(file).Funcs(s.functions()).ParseFS(files, "templates/frame.html", "templates/parts.html", "templates/"+file+".html")
		if err != nil {
			return "", err
		}
		t, _ = s.parsed.LoadOrStore(file, fresh)
	}
	var out strings.Builder
	err := t.(*template.Template).ExecuteTemplate(&out, part, content)
	return markup.Clean(out.String()), err
}

// asset names each type itself, as the system's table is large and may be wrong.
func asset(c echo.Context) error {
	content, err := files.ReadFile("assets/" + c.Param("name"))
	if err != nil {
		return echo.ErrNotFound
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}[path.Ext(c.Param("name"))])
	header.Set(echo.HeaderCacheControl, "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256(content)))
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, bytes.NewReader(content))
	return nil
}
