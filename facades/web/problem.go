package web

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"syscall"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/data"
	"hone/facades/command"
	"hone/llm"
	"hone/reflection"
	"hone/skills"
)

// problem is a failure as RFC 9457 describes it.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (p *problem) Error() string { return p.Detail }

func failf(status int, format string, args ...any) error {
	return &problem{http.StatusText(status), status, fmt.Sprintf(format, args...)}
}

// refused blames the request for the error of a call that checks what the owner typed, unless the disk failed.
func refused(err error) error {
	if _, onDisk := errors.AsType[*fs.PathError](err); err == nil || onDisk || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, fs.ErrPermission) {
		return err
	}
	return failf(http.StatusBadRequest, "%v", err)
}

// unreadable words the failure to read a body.
func unreadable(err error) error {
	if limit, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fmt.Errorf("the request is %w of %d KiB", data.ErrTooLarge, limit.Limit>>10)
	}
	return failf(http.StatusBadRequest, "the body cannot be read: %v", err)
}

// describe gives any error its status, and words without a key in them.
func (s *Server) describe(err error) problem {
	status, detail, models := http.StatusInternalServerError, err.Error(), s.Agent.Models()
	own, isOwn := errors.AsType[*problem](err)
	routing, fromEcho := errors.AsType[*echo.HTTPError](err)
	_, fromModel := errors.AsType[*llm.Error](err)
	switch {
	case isOwn:
		status = own.Status
	case fromEcho:
		status, detail = routing.Code, "nothing answers at this address with this method"
	case errors.Is(err, data.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, data.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, core.ErrInvalid), errors.Is(err, command.ErrUsage), errors.Is(err, syscall.ENAMETOOLONG):
		status = http.StatusBadRequest
	case errors.Is(err, data.ErrConflict), errors.Is(err, skills.ErrChanged):
		status = http.StatusConflict
	case errors.Is(err, reflection.ErrRefused):
		status = http.StatusUnprocessableEntity
	case fromModel, errors.Is(err, llm.ErrMalformed):
		status = http.StatusBadGateway
	case errors.Is(err, context.Canceled) && s.closing.Err() == nil:
		status, detail = http.StatusConflict, "it was stopped"
	case errors.Is(err, context.Canceled), models.Err != nil && errors.Is(err, models.Err):
		status = http.StatusServiceUnavailable
	}
	return problem{http.StatusText(status), status, models.Secrets.Redact(detail)}
}

// problem answers an error in the form that its client reads.
func (s *Server) problem(err error, c echo.Context) {
	p, r := s.describe(err), c.Request()
	if p.Status == http.StatusInternalServerError && r.Context().Err() == nil {
		s.Log.Warn("a request failed", "route", r.Method+" "+c.Path(), "error", p.Detail)
	}
	if c.Response().Committed {
		return
	}
	if p.Status == http.StatusUnauthorized {
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, "Bearer")
	}
	// These fail only when the client has gone.
	switch {
	case strings.HasPrefix(r.URL.Path, "/v1/"):
		c.Response().Header().Set("X-Should-Retry", "false") // Hone has tried again itself, and has stored the message
		_ = c.JSON(p.Status, openAIFailure(p))
	case isPage(r) && strings.Contains(r.Header.Get(echo.HeaderAccept), "text/html"):
		if errors.Is(err, errLoggedOut) {
			p.Detail = ""
		}
		_ = s.ui.Problem(c, p.Status, p.Detail)
	default:
		c.Response().Header().Set(echo.HeaderContentType, "application/problem+json")
		_ = c.JSON(p.Status, p)
	}
}
