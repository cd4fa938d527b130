package web_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"

	"hone/core/tools"
	"hone/core/tools/web"
	"hone/core/tools/web/webtest"
)

// The public addresses in these tests are from the ranges set aside for documentation.
const (
	publicIP = "203.0.113.1"
	otherIP  = "203.0.113.2"
)

// TestMain names a proxy before any test runs, as net/http reads the variable only once.
func TestMain(m *testing.M) {
	_ = os.Setenv("HTTP_PROXY", "http://proxy.test")
	m.Run()
}

func fetch(t *testing.T, n *webtest.Net, address string, hosts ...string) (string, error) {
	result, err := webtest.Run(t.Context(), web.Tools(web.Options{Guard: n.Guard()}), tools.Env{Hosts: hosts}, "web_fetch", fmt.Sprintf(`{"url":%q}`, address))
	return result.Text, err
}

func redirect(to string, code int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, code) }
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	n := webtest.New(t)
	for _, ip := range []string{
		"127.0.0.1", "127.9.9.9", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.7.7", "100.64.0.1", "0.0.0.0", "0.1.2.3",
		"224.0.0.9", "255.255.255.255", "240.0.0.1", "198.18.0.1", "192.0.0.8", "::", "::1", "fe80::1", "fc00::1", "fec0::1", "ff02::1",
		"::ffff:10.0.0.1", "::10.0.0.1", "::ffff:0:10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::", "2001::1", "64:ff9b::10.0.0.1%eth0",
	} {
		n.Point("inside.test", ip)
		for _, address := range []string{"inside.test:80", "[" + ip + "]:80"} {
			if _, err := n.Guard().Connect(t.Context(), nil, address); !errors.Is(err, web.ErrPrivate) {
				t.Errorf("%s as %s: %v", ip, address, err)
			}
		}
	}
	if dialled := n.Dialled(); len(dialled) > 0 {
		t.Errorf("dialled %v", dialled)
	}
}

func TestOnlyThePublicAddressesOfANameAreTried(t *testing.T) {
	n := webtest.New(t)
	n.Serve("mixed.test", "64:ff9b::"+publicIP, webtest.Page("text/plain", "hello"))
	n.Point("mixed.test", "10.0.0.1", "2001:db8::1", "64:ff9b::"+publicIP, "::ffff:"+otherIP)
	text, err := fetch(t, n, "http://mixed.test")
	want := []string{otherIP + ":80", "[2001:db8::1]:80", "[64:ff9b::cb00:7101]:80"}
	if text != "hello" || !slices.Equal(n.Dialled(), want) {
		t.Errorf("got %q, %v after dialling %v", text, err, n.Dialled())
	}
}

func TestOwnerAllowsAndRevokesAHost(t *testing.T) {
	n := webtest.New(t)
	n.Serve("nas.test", "192.168.1.5", webtest.Page("text/plain", "films"))
	all := web.Tools(web.Options{Guard: n.Guard()})
	for _, step := range []struct {
		host string
		open bool
	}{{"", false}, {"nas.test", true}, {"nas.test:81", false}, {"NAS.test.:8080", true}, {"test", false}, {"192.168.1.5", false}} {
		result, err := webtest.Run(t.Context(), all, tools.Env{Hosts: []string{step.host}}, "web_fetch", `{"url":"http://nas.test:8080"}`)
		if step.open {
			webtest.Contains(t, result.Text, "films")
		} else {
			webtest.Contains(t, err, "`/allow host nas.test:8080`")
		}
	}
}

func TestRedirectsAreGuarded(t *testing.T) {
	n := webtest.New(t)
	n.Point("nas.test", "192.168.1.5")
	for to, want := range map[string]string{
		"http://nas.test/":     "`/allow host nas.test`",
		"http://10.0.0.1/":     "`/allow host 10.0.0.1`",
		"file:///notes.txt":    "only http and https",
		"http://me@site.test/": "user name",
		"http://site.test/":    "after 10 redirects",
	} {
		n.Serve("site.test", publicIP, redirect(to, http.StatusFound))
		_, err := fetch(t, n, "http://site.test/", "site.test")
		webtest.Contains(t, err, want)
	}
	if dialled := slices.Compact(n.Dialled()); !slices.Equal(dialled, []string{publicIP + ":80"}) {
		t.Errorf("dialled %v", dialled)
	}
}

func TestANameThatTurnsPrivateIsRefused(t *testing.T) {
	n := webtest.New(t)
	n.Serve("site.test", publicIP, func(w http.ResponseWriter, r *http.Request) {
		n.Point("site.test", "10.0.0.1")
		http.Redirect(w, r, "/again", http.StatusFound)
	})
	if _, err := fetch(t, n, "http://site.test/"); !errors.Is(err, web.ErrPrivate) {
		t.Errorf("got %v", err)
	}
}

func TestTheEnvironmentsProxyIsIgnored(t *testing.T) {
	n := webtest.New(t)
	n.Serve("proxy.test", publicIP, webtest.Page("text/plain", "proxied"))
	n.Point("nas.test", "192.168.1.5")
	if text, err := fetch(t, n, "http://nas.test/"); !errors.Is(err, web.ErrPrivate) {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAddress(t *testing.T) {
	for raw, want := range map[string]string{
		"https://site.test/é?a=b c\n": "https://site.test/é?a=b%20c",
		"site.test/a:b":               "https://site.test/a:b",
		"site.test:8080/a":            "https://site.test:8080/a",
		"[2001:db8::1]/a":             "https://[2001:db8::1]/a",
	} {
		if got, err := web.Address(raw); got != want || err != nil {
			t.Errorf("%q gave %q, %v", raw, got, err)
		}
	}
	for _, raw := range []string{
		"", "/a", "file:///a", "FILE:a", "chrome://version", "view-source:http://site.test", "data:text/html,a", "ftp://site.test",
		"http://", "http://a.test@b.test", `http://a.test\@b.test`, "http://site.test/\na",
	} {
		if got, err := web.Address(raw); err == nil {
			t.Errorf("%q passed as %q", raw, got)
		}
	}
}
