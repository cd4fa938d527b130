package web

import (
	"context"
	"mime"
	"net/http"
	"os"
	"path/filepath"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/core/tools"
	"hone/data"
)

type (
	newRule struct {
		Kind  tools.RuleKind `json:"kind" enum:"folder,command,site,send,target,host,tool,deny,safe-mode"`
		Value string         `json:"value,omitempty" max:"4096"`
	}
	atPath struct {
		Path string `query:"path" doc:"within the workspace, such as notes/plan.md"`
	}
	fileAt struct {
		atPath
		Body []byte
	}
)

func (s *Server) toolRoutes() []route {
	return []route{
		op("GET /tools", "List the tools", func(ctx context.Context, p data.Paging) (data.Page[core.ToolSummary], error) {
			all, _, err := s.Agent.ListTools(ctx)
			return data.Slice(all, p), err
		}),
		op("GET /rules", "List the standing rules: what is allowed without asking, and what is switched off", func(_ context.Context, p data.Paging) (data.Page[tools.Rule], error) {
			rules, err := tools.LoadRules(s.Agent.DB.Store)
			return data.Slice(rules, p), err
		}),
		act("POST /rules", "Add a standing rule", func(_ context.Context, in struct{ Body newRule }) error {
			if in.Body.Kind == tools.SafeRule {
				return s.Agent.Allow(tools.Rule{Kind: tools.SafeRule})
			}
			rule, err := tools.NewRule(in.Body.Kind, in.Body.Value)
			if err != nil {
				return refused(err)
			}
			return s.Agent.Allow(rule)
		}),
		act("DELETE /rules/{id}", "Remove a standing rule", func(_ context.Context, in byID) error {
			_, err := s.Agent.RevokeRule(in.ID)
			return err
		}),
		op("GET /audit", "List every call to a tool, refused ones included, the latest first", func(_ context.Context, p data.Paging) (data.Page[data.ToolCall], error) {
			return s.Agent.DB.AuditPage(p)
		}),
	}
}

func (s *Server) fileRoutes() []route {
	return []route{
		op("GET /files", "List a folder of the workspace", func(_ context.Context, in struct {
			atPath
			data.Paging
		}) (data.Page[core.WorkspaceEntry], error) {
			return s.Agent.WorkspaceFiles(in.Path, in.Paging)
		}),
		raw("GET /files/content", "Download a file", echo.MIMEOctetStream, func(c echo.Context, in atPath) error {
			file, err := s.Agent.OpenWorkspaceFile(in.Path)
			return download(c, file, err)
		}),
		act("POST /files/content", "Upload a new file", func(_ context.Context, in fileAt) error { return s.Agent.AddWorkspaceFile(in.Path, in.Body) }),
		act("PUT /files/content", "Upload a file, in place of any that is there", func(_ context.Context, in fileAt) error { return s.Agent.PutWorkspaceFile(in.Path, in.Body) }),
		act("DELETE /files", "Delete a file or an empty folder", func(_ context.Context, in atPath) error { return s.Agent.DeleteWorkspaceFile(in.Path) }),
		raw("GET /steps/{id}/file", "Download the file that a step sent with its answer", echo.MIMEOctetStream, func(c echo.Context, in byID) error {
			sent, err := s.Agent.SentFile(in.ID)
			if err != nil {
				return err
			}
			file, err := os.Open(sent.Path)
			return download(c, file, err)
		}),
	}
}

// download never lets a browser show or run a file: a model may have written it, and this origin holds the log-in.
func download(c echo.Context, file *os.File, err error) error {
	if err != nil {
		return err
	}
	defer file.Close()
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(file.Name())}))
	c.Response().Header().Set(echo.HeaderContentSecurityPolicy, "sandbox; default-src 'none'")
	return c.Stream(http.StatusOK, echo.MIMEOctetStream, file)
}
