package web

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/labstack/echo/v4"
)

// route is one operation of the API.
type route struct {
	method, path string // with {name} for a parameter
	summary, tag string
	in, out      reflect.Type // out is nil if the answer is not JSON
	status       int
	media        string // of an answer that is not JSON, or not always
	handle       echo.HandlerFunc
	perAgent     bool // it takes the query parameter agent
}

// none is no parameters, or no content.
type none struct{}

// op makes a route, such as "GET /skills/{name}", that answers with JSON.
func op[In, Out any](spec, summary string, handle func(context.Context, In) (Out, error)) route {
	out, status := reflect.TypeFor[Out](), http.StatusOK
	if out == reflect.TypeFor[none]() {
		out, status = nil, http.StatusNoContent
	}
	r := raw(spec, summary, "", func(c echo.Context, in In) error {
		result, err := handle(c.Request().Context(), in)
		if err != nil {
			return err
		} else if out == nil {
			return c.NoContent(status)
		}
		return c.JSON(status, result)
	})
	r.out, r.status = out, status
	return r
}

// act makes a route that answers with nothing.
func act[In any](spec, summary string, handle func(context.Context, In) error) route {
	return op(spec, summary, func(ctx context.Context, in In) (none, error) { return none{}, handle(ctx, in) })
}

// raw makes a route that writes its own answer. A path is below /api/v1 unless it begins with two slashes.
func raw[In any](spec, summary, media string, handle func(echo.Context, In) error) route {
	method, path, _ := strings.Cut(spec, " ")
	if rooted, isRooted := strings.CutPrefix(path, "//"); isRooted {
		path = "/" + rooted
	} else {
		path = "/api/v1" + path
	}
	return route{method: method, path: path, summary: summary, in: reflect.TypeFor[In](), status: http.StatusOK, media: media, handle: func(c echo.Context) error {
		var in In
		if err := Bind(c, &in); err != nil {
			return err
		}
		return handle(c, in)
	}}
}

func tagged(tag string, routes []route) []route {
	for i := range routes {
		routes[i].tag = tag
	}
	return routes
}

func (r route) pattern() string {
	return strings.ReplaceAll(strings.ReplaceAll(r.path, "{", ":"), "}", "")
}
