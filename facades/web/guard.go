package web

import (
	"crypto/hmac"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// policy lets a page load Studio's own files and nothing else, so that text which slipped through as HTML could neither run nor call out.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const (
	healthPath = "/api/v1/health"
	loginPath  = "/ui/login"
	// csrfHeader must carry CSRF's value in each request that changes something by a cookie's authority.
	csrfHeader = "X-CSRF-Token"
	csrfKey    = "csrf"
)

// open reports whether a route needs no log-in. Studio's assets are the same for everyone, and the log-in page uses them.
func open(route string) bool {
	return route == healthPath || route == loginPath || route == "/" || route == "/ui/assets/:name"
}

// guard stands before every route, so that a new one is closed unless open names it.
func (s *Server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, header := c.Request(), c.Response().Header()
		header.Set(echo.HeaderContentSecurityPolicy, policy)
		header.Set(echo.HeaderXContentTypeOptions, "nosniff")
		header.Set(echo.HeaderReferrerPolicy, "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set(echo.HeaderCacheControl, "no-store")
		switch origin := r.Header.Get(echo.HeaderOrigin); {
		case !s.ownHost(r.Host):
			return failf(http.StatusForbidden, "this server does not go by the name %q; if it should, add the name to web.hosts in config.yaml", r.Host)
		case origin != "" && !s.ownOrigin(origin, r.Host):
			return failf(http.StatusForbidden, "requests from pages of %q are refused; behind a proxy, add Hone's public name to web.hosts in config.yaml", origin)
		case open(c.Path()):
			return next(c)
		}
		if err := s.authorise(c); err != nil {
			return err
		}
		return next(c)
	}
}

func hostname(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

// ownHost keeps out a page whose name has been pointed at this machine. An address cannot be, so a server that listens beyond loopback takes any.
func (s *Server) ownHost(host string) bool {
	name := hostname(host)
	if address, err := netip.ParseAddr(name); err == nil {
		local, _ := s.listener.Addr().(*net.TCPAddr)
		if address.IsLoopback() || local == nil || !local.IP.IsLoopback() {
			return true
		}
	}
	return name == "localhost" || slices.ContainsFunc(s.Hosts, func(own string) bool { return hostname(own) == name })
}

// ownOrigin takes the origin that the request was sent to, and a listed one, as a proxy may have replaced the Host.
func (s *Server) ownOrigin(origin, host string) bool {
	u, err := url.Parse(origin)
	same := func(own string) bool { return strings.EqualFold(u.Host, own) }
	return err == nil && u.Host != "" && (same(host) || slices.ContainsFunc(s.Hosts, same))
}

// authorise takes the token, or else a browser's cookie.
func (s *Server) authorise(c echo.Context) error {
	r := c.Request()
	if scheme, token, _ := strings.Cut(r.Header.Get(echo.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		return s.checkToken(c, token)
	}
	cookie, err := s.loggedIn(r)
	if err != nil {
		return err
	}
	csrf := s.sign("csrf", cookie)
	c.Set(csrfKey, csrf)
	site := r.Header.Get("Sec-Fetch-Site")
	switch reads := r.Method == http.MethodGet || r.Method == http.MethodHead; {
	case !reads && !hmac.Equal([]byte(r.Header.Get(csrfHeader)), []byte(csrf)):
		return failf(http.StatusForbidden, "this page is from an earlier log-in; reload it")
	case c.IsWebSocket() && r.Header.Get(echo.HeaderOrigin) == "":
		return failf(http.StatusForbidden, "a WebSocket needs the token, or a cookie and an Origin")
	case site != "" && site != "same-origin" && site != "none" && (r.Header.Get("Sec-Fetch-Dest") != "document" || !isPage(r)):
		return failf(http.StatusForbidden, "another site may link to Studio, and load nothing from it")
	}
	return nil
}

func isPage(r *http.Request) bool {
	return r.URL.Path == "/ui" || strings.HasPrefix(r.URL.Path, "/ui/")
}

// CSRF returns what a page's scripts must send as csrfHeader.
func CSRF(c echo.Context) string {
	value, _ := c.Get(csrfKey).(string)
	return value
}
