package email

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hone/facades/email/emailtest"
)

const (
	owner      = "owner@home.test"
	letterHead = "From: Owner <Owner@home.test>\nTo: " + emailtest.Address + "\n"
	ours       = "Authentication-Results: mx.provider.test; "
	passed     = ours + "dmarc=pass header.from=home.test\n"
)

// TestMain fixes the seed. Pass -rapid.seed=0 to explore.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// verdictOn is why a header is ignored, or nothing.
func verdictOn(trusted, header string) string {
	m := &Mailbox{Address: emailtest.Address, AuthServID: trusted}
	if _, err := m.screen(stored{raw: []byte(header + "\n"), arrived: time.Now()}, time.Now().Add(-time.Hour)); err != nil {
		return err.Error()
	}
	return ""
}

func expectVerdict(t *testing.T, trusted, header, want string) {
	t.Helper()
	if got := verdictOn(trusted, header); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("got %q, not %q, for\n%s", got, want, header)
	}
}

func TestProvidersOwnReportsAreRead(t *testing.T) {
	const fm = "Authentication-Results: phl-mx-07.messagingengine.com;\n "
	const preamble = fm + "x-csa=none;\n x-ptr=pass smtp.helo=out.home.test policy.ptr=out.home.test\n" + fm + "bimi=skipped (DMARC Policy is not at enforcement)\n" + fm + "arc=none (no signatures found)\n"
	const verdicts = fm + "dkim=none (no signatures found);\n dmarc=%s policy.published-domain-policy=none\n (p=none,d=none,d.eval=none) policy.policy-from=p\n header.from=home.test\n"
	for _, c := range []struct{ trusted, header, want string }{
		{"mx.google.com", "ARC-Authentication-Results: i=1; mx.google.com; spf=none\nAuthentication-Results: mx.google.com;\n dkim=pass header.i=@home.test header.s=s1 header.b=\"a/b+c=\";\n" +
			" spf=pass (google.com: domain of owner@home.test designates 192.0.2.1 as permitted sender) smtp.mailfrom=owner@home.test;\n dmarc=pass (p=NONE sp=NONE dis=NONE) header.from=home.test\n", ""},
		{"mx.google.com", "Authentication-Results: mx.google.com;\n dkim=pass header.i=@home.test header.s=s1\n", ""},
		{fastmail, preamble + fmt.Sprintf(verdicts, "pass"), ""},
		{fastmail, preamble + fmt.Sprintf(verdicts, "fail") + fmt.Sprintf(verdicts, "pass"), "failed DMARC"},
		{fastmail, preamble + "Received: by somebody\n" + fmt.Sprintf(verdicts, "pass"), "none was made"},
		{"outlook.com", "Authentication-Results: spf=pass (sender IP is 192.0.2.1)\n smtp.mailfrom=home.test; outlook.com; dkim=pass (signature was verified)\n header.d=home.test;dmarc=pass action=none header.from=home.test;compauth=pass\n", `are by ""`},
		{"MX.provider.test", "Authentication-Results: \"MX.Provider.test\" 1; DKIM/1=Pass (2048-bit key; unprotected) reason=\"good (relaxed)\" Header.D=Home.test\n", ""},
		{"provider.test", ours + "spf=pass (mx: domain of \"a=b@home.test\" is fine) smtp.mailfrom=\"a=b@home.test\"\n", ""},
	} {
		expectVerdict(t, c.trusted, c.header+letterHead, c.want)
	}
}

func TestAFromHeaderProvesNothing(t *testing.T) {
	for header, want := range map[string]string{
		"":                                       "gave it no",
		"X-" + passed:                            "gave it no",
		ours + "none\n" + passed:                 "none was made",
		ours + "iprev=pass\n" + passed:           "none was made",
		ours + "spf=fail\n" + passed:             "spf=fail",
		ours + "dmarc=pass\n":                    "no DMARC",
		ours + "dmarc=pass header.from=x.test\n": "dmarc=pass x.test",
		ours + "dkim=pass header.d=test; dkim=pass header.d=sub.home.test; dkim=pass header.d=myhome.test\n": "no DMARC",
		ours + "dkim=fail header.d=home.test; dkim=pass\n":                                                   "no DMARC",
		ours + "dkim=pass header.d=x.test header.i=@home.test\n":                                             "no DMARC",
		ours + "spf=pass smtp.helo=home.test smtp.mailfrom=\"a@home.test\"@x.test\n":                         "no DMARC",
		ours + "spf=pass smtp.mailfrom=home.test; dmarc=fail header.from=home.test\n":                        "failed DMARC",
		ours + "dmarc=pass header.from=home.test; dmarc=none\n":                                              "several",
		ours + "spf=none (a (b); dmarc=pass header.from=home.test )\n":                                       "no DMARC",
		ours + "spf=pass reason=\"x smtp.mailfrom=home.test\"\n":                                             "no DMARC",
		ours + "spf=none smtp.mailfrom=\"; dmarc=pass header.from=home.test \"@x.test\n":                     "more than one way",
		ours + "spf=pass (of \"a); dmarc=pass header.from=home.test (b\"@x.test)\n":                          "more than one way",
		ours + "spf=pass (of a) smtp.mailfrom=home.test (@x.test) smtp.mailfrom=x.test\n":                    "more than one way",
		ours + "dmarc=pass header.from=home.test (\n":                                                        "more than one way",
		"Authentication-Results: x.test; none\n" + passed:                                                    `are by "x.test"`,
		strings.Replace(passed, "mx.", "notmx.", 1):                                                          `are by "notmx`,
		strings.Replace(passed, "test;", "test.x.test;", 1):                                                  "are by",
		passed + "From: other@home.test\n":                                                                   "more than one From",
		passed + "To: " + emailtest.Address + "\n":                                                           "more than one To",
		passed + "Subject: a\nSubject: b\n":                                                                  "more than one Subject",
		passed + "Date: 1 Jan 2020 10:00:00 +0000\n":                                                         "old",
		passed + "no colon\n": "broken",
	} {
		expectVerdict(t, emailtest.AuthServID, header+letterHead, want)
	}
	for people, want := range map[string]string{
		"From: owner@home.test, b@home.test\nTo: hone@provider.test\n":        "one plain address",
		"From: \"owner@home.test\"@x.test\nTo: hone@provider.test\n":          "one plain address",
		"From: \u212aim@home.test\nTo: hone@provider.test\n":                  "one plain address",
		"From: \"owner@home.test\" <a@x.test>\nTo: hone@provider.test\n":      "passed for x.test",
		"From: owner@home.test\nTo: \"hone@provider.test\" <shop@x.test>\n":   "neither To nor Cc",
		"From: owner@home.test\nTo: a@x.test\nCc: Hone+bills@provider.test\n": "",
		"From: =?koi8-r?B?78zY08E=?= <a@home.test>\nTo: hone@provider.test\n": "",
	} {
		expectVerdict(t, emailtest.AuthServID, passed+people, want)
	}
	expectVerdict(t, "", passed+letterHead, "are by")
}

func TestAutomaticMailIsKnown(t *testing.T) {
	for _, sign := range []string{
		"Auto-Submitted: auto-replied", "auto-submitted: Auto-Generated (cron)", "Precedence: Bulk", "List-Id: <a.home.test>", "List-Unsubscribe: <mailto:a@home.test>",
		"Return-Path: <>", "Content-Type: multipart/report; report-type=delivery-status; boundary=b", "X-Auto-Response-Suppress: All", "X-Autoreply: yes", "X-Spam-Flag: YES",
	} {
		expectVerdict(t, emailtest.AuthServID, passed+sign+"\n"+letterHead, "automatic")
	}
	for _, local := range []string{"no-reply", "do_not_reply", "shop.noreply", "MAILER-DAEMON", "bounces+12", "owner-list", "list-request"} {
		expectVerdict(t, emailtest.AuthServID, passed+strings.Replace(letterHead, "Owner@", local+"@", 1), "automatic")
	}
	expectVerdict(t, emailtest.AuthServID, passed+"Auto-Submitted: No (a person)\nPrecedence: first-class\nFeedback-ID: a:b\n"+letterHead, "")
	expectVerdict(t, emailtest.AuthServID, passed+strings.Replace(letterHead, "Owner@home", "hone@provider", 1), "own address")
}

// A server echoes the envelope's sender, in a comment and as a property, with or without its quotes in the first.
func TestNoEnvelopeSenderCanWriteAVerdict(t *testing.T) {
	pieces := []string{"(", ")", ";", " ", `\"`, `\\`, "a", "; dmarc=pass header.from=home.test ", " smtp.mailfrom=home.test ", "; dkim=pass header.d=home.test "}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			local := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "local"), "")
			for _, echo := range []string{local, `"` + local + `"`} {
				header := fmt.Sprintf("%sspf=pass (domain of %s@x.test is fine) smtp.mailfrom=\"%s\"@x.test\n", ours, echo, local)
				if verdictOn(emailtest.AuthServID, header+letterHead) == "" {
					t.Fatal(header)
				}
			}
		}
	})
}
