package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"hone/data"
)

const (
	linkLife  = 24 * time.Hour
	loginLife = 30 * 24 * time.Hour
	// An address may try so many different wrong tokens in a guessSpan. A client that repeats an old one locks nobody out.
	maxGuesses  = 20
	guessSpan   = time.Minute
	maxGuessers = 10_000
	maxLoginLen = 4 << 10
)

// link is the code that logs one browser in, so that the token itself is in no log and no history.
type link struct {
	mu      sync.Mutex
	code    string
	expires time.Time
}

func (l *link) spend(code string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !time.Now().Before(l.expires) || !hmac.Equal([]byte(code), []byte(l.code)) {
		return false
	}
	l.expires = time.Time{}
	return true
}

// Link is the address that logs the owner in, once.
func (s *Server) Link() string {
	host, port, _ := net.SplitHostPort(s.listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port) + loginPath + "?code=" + s.link.code
}

// guesses is the wrong tokens of the present guessSpan, by address.
type guesses struct {
	mu    sync.Mutex
	until time.Time
	by    map[netip.Prefix][][sha256.Size]byte
}

// try notes a token if it is wrong, and says how long its sender must wait. While that lasts
// the right token is refused too, or guessing could go on.
func (g *guesses) try(from netip.Prefix, token [sha256.Size]byte, right bool, now time.Time) (wait time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !now.Before(g.until) {
		g.by = nil
	}
	tried := g.by[from]
	if len(tried) >= maxGuesses || len(g.by) >= maxGuessers {
		return g.until.Sub(now)
	}
	if !right && !slices.Contains(tried, token) {
		if g.by == nil {
			g.by, g.until = map[netip.Prefix][][sha256.Size]byte{}, now.Add(guessSpan)
		}
		g.by[from] = append(tried, token)
	}
	return 0
}

// sender is the peer of the connection, as a header could say anything. One IPv6 customer has a whole /64.
func sender(r *http.Request) netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	prefix, _ := address.Prefix(min(address.BitLen(), 64))
	return prefix
}

func (s *Server) checkToken(c echo.Context, token string) error {
	given, own := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.Token))
	right := s.Token != "" && hmac.Equal(given[:], own[:])
	if wait := s.guesses.try(sender(c.Request()), given, right, time.Now()); wait > 0 {
		seconds := int(wait.Seconds()) + 1
		c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(seconds))
		return failf(http.StatusTooManyRequests, "too many wrong tokens; try again in %d seconds", seconds)
	}
	if !right {
		return failf(http.StatusUnauthorized, "that is not the web token; it is HONE_WEB_TOKEN, or web_token in secrets.yaml")
	}
	return nil
}

// sign derives a value from a cookie and the token, so a new token logs every browser out.
func (s *Server) sign(purpose, cookie string) string {
	mac := hmac.New(sha256.New, []byte(s.Token))
	fmt.Fprint(mac, purpose, " ", cookie)
	return hex.EncodeToString(mac.Sum(nil))
}

// cookieName holds the port, as a browser gives one host's cookies to all its ports.
func (s *Server) cookieName() string {
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	return "hone_" + port
}

// errLoggedOut is the failure of a request that has neither the token nor a log-in.
var errLoggedOut = failf(http.StatusUnauthorized, "send the web token as `Authorization: Bearer <token>`, or log in to Studio")

func (s *Server) loggedIn(r *http.Request) (string, error) {
	for _, cookie := range r.CookiesNamed(s.cookieName()) {
		if valid, err := s.Agent.DB.LoggedIn([]byte(s.sign("login", cookie.Value)), time.Now()); valid || err != nil {
			return cookie.Value, err
		}
	}
	return "", errLoggedOut
}

func (s *Server) setCookie(c echo.Context, value string, seconds int) {
	c.SetCookie(&http.Cookie{
		Name: s.cookieName(), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: c.Scheme() == "https" || strings.HasPrefix(c.Request().Header.Get(echo.HeaderOrigin), "https:"),
	})
}

// admit logs a browser in, and sends it to the page that it was on.
func (s *Server) admit(c echo.Context, page string) error {
	cookie, now := rand.Text(), time.Now()
	if err := s.Agent.DB.Write(func(store data.Store) error {
		return store.SaveLogin([]byte(s.sign("login", cookie)), now, now.Add(loginLife))
	}); err != nil {
		return err
	}
	s.setCookie(c, cookie, int(loginLife.Seconds()))
	if !strings.HasPrefix(page, "/ui/") || strings.HasPrefix(page, loginPath) || strings.Contains(page, "..") {
		page = "/ui"
	}
	return c.Redirect(http.StatusSeeOther, page)
}

func (s *Server) followLink(c echo.Context) error {
	code := c.QueryParam("code")
	if s.link.spend(code) {
		return s.admit(c, "")
	}
	_, err := s.loggedIn(c.Request())
	if err == nil {
		return c.Redirect(http.StatusSeeOther, "/ui")
	} else if code == "" {
		return err
	}
	return failf(http.StatusUnauthorized, "that link has been used, or is from an earlier start")
}

func (s *Server) logIn(c echo.Context) error {
	r := c.Request()
	r.Body = http.MaxBytesReader(c.Response(), r.Body, maxLoginLen)
	if err := r.ParseForm(); err != nil {
		return unreadable(err)
	}
	if err := s.checkToken(c, r.PostForm.Get("token")); err != nil {
		return err
	}
	return s.admit(c, r.PostForm.Get("next"))
}

func (s *Server) logOut(c echo.Context) error {
	cookie, _ := s.loggedIn(c.Request()) // with the token, there is none to end
	if err := s.Agent.DB.Write(func(store data.Store) error { return store.EndLogin([]byte(s.sign("login", cookie))) }); err != nil {
		return err
	}
	s.endStreams(c)
	s.setCookie(c, "", -1)
	return c.NoContent(http.StatusNoContent)
}
