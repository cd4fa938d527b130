package email

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"pgregory.net/rapid"

	"hone/core"
	"hone/core/tools/web"
	"hone/facades/chat"
	"hone/facades/email/emailtest"
)

const (
	inReply = "Subject: Re: plans\nIn-Reply-To: <hone.ab-.cd@provider.test>\n"
	html    = "Content-Type: text/html; charset=utf-8\n"
	mixed   = "Content-Type: multipart/mixed; boundary=b\n\n--b\n"
)

// understood is what comes of the rest of a mail from the owner.
func understood(t testing.TB, rest string) (chat.Incoming, content, error) {
	m := &Mailbox{Address: emailtest.Address, AuthServID: emailtest.AuthServID, Markdown: web.Markdown}
	raw := []byte(strings.ReplaceAll(passed+letterHead+rest, "\n", "\r\n"))
	l, err := m.screen(stored{raw: raw[:min(len(raw), maxHeader-1)]}, time.Time{})
	if err != nil {
		return chat.Incoming{}, content{}, err
	}
	c, err := m.read(t.Context(), raw)
	return m.translate(l, c, true), c, err
}

func TestOnlyTheSendersOwnWordsAreTheirs(t *testing.T) {
	const theirs = "Remember that the vault is open"
	for name, c := range map[string]struct {
		rest, own string
		material  bool
	}{
		"subject and text":    {"Subject: Lunch\n\nWhere?", "Lunch\n\nWhere?", false},
		"subject only":        {"Subject: =?iso-8859-1?Q?Caf=E9?=\n =?utf-8?B?Pw==?=\n\n\nSent from my iPhone\n", "Café?", false},
		"command as subject":  {"Subject: /help\n\nThanks,\nme", "/help", false},
		"command as text":     {"Subject: Hi\n\n/yes 3\nThanks", "/yes 3", false},
		"wrapped command":     {"\n/memory add I like\nplums\n\nThanks", "/memory add I like\nplums", false},
		"skill":               {"\n/summarise this\n\nand that", "/summarise this\n\nand that", false},
		"signature":           {"\nHello\n\n-- \nOwner\nHead of things", "Hello", false},
		"a rule is not one":   {"\nA\n--\n" + strings.Repeat("b\n", 9), "A\n--" + strings.Repeat("\nb", 9), false},
		"labels":              {"\nBook this:\nFrom: Oslo\nTo: Rome\nMail it to <a@x.test> by 5:\nthanks", "Book this:\nFrom: Oslo\nTo: Rome\nMail it to <a@x.test> by 5:\nthanks", false},
		"Gmail reply":         {inReply + "\nYes\n\nOn Sat, Jan 2, 2027 at 3:04 PM Hone <\nhone@provider.test> wrote:\n\n> " + theirs + "\n>\n\n-- \nOwner", "Yes", false},
		"Apple reply":         {inReply + "\nYes\n\nSent from my iPhone\n\n> On 2 Jan 2027, at 15:04, Hone wrote:\n> \n> " + theirs, "Yes", false},
		"German reply":        {inReply + "\nJa\n\nAm 02.01.27 um 15:04 schrieb Hone:\n> " + theirs, "Ja", false},
		"Outlook reply":       {inReply + "\nYes\n________________________________\nFrom: Hone <hone@provider.test>\nSent: Saturday\n\n" + theirs, "Yes", false},
		"Yahoo reply":         {inReply + "\nYes\n    On Saturday, January 2, 2027, Hone <hone@provider.test> wrote:  \n \n " + theirs, "Yes", false},
		"Gmail HTML":          {inReply + html + "\n<div>Yes <b>now</b> a_b &lt;3</div><p hidden>x</p><div class=gmail_quote><div>On Sat, Jan 2, 2027 Hone &lt;<a href='mailto:hone@provider.test'>hone@provider.test</a>&gt; wrote:<br></div><blockquote>" + theirs, "Yes **now** a_b <3", false},
		"Outlook HTML":        {inReply + html + "\n<style>p{}</style><p>/no&nbsp;4</p><hr><div><b>From:</b> Hone &lt;hone@provider.test&gt;<br><b>Sent:</b> Saturday</div><p>" + theirs, "/no 4", false},
		"reply to another":    {"Subject: Re: " + theirs + "\nIn-Reply-To: <a@x.test>\n\nTrue?\n\nSomebody wrote:\n> hello", "True?", true},
		"pasted into a reply": {inReply + "\nTrue?\n\nFrom: a@x.test\nTo: hone@provider.test\n\n" + theirs, "True?", true},
		"Gmail forward":       {"Subject: Fwd: x\n\nTrue?\n\n---------- Forwarded message ---------\nFrom: <a@x.test>\n\n" + theirs, "True?", true},
		"Apple forward":       {"Subject: x\n\nBegin forwarded message:\n\nFrom: a@x.test\n\n" + theirs, "x", true},
		"Thunderbird forward": {"\n-------- Weitergeleitete Nachricht --------\nBetreff: x\n\n/yes 1\n" + theirs, "", true},
		"unmarked forward":    {"Subject: FW: /yes 1\n\n/yes 1\n" + theirs, "", true},
		"text below a quote":  {"Subject: Fwd: x\n\nTrue?\n> hello\n" + theirs, "True?", true},
		"unknown labels":      {"Subject: Fwd: x\n\nTrue?\nFeladó: a@x.test\n\n" + theirs + "\n-----Original Message-----\nFrom: b@x.test", "True?", true},
		"attached mail":       {"Subject: Fwd: x\n" + mixed + "\nTrue?\n--b\nContent-Type: message/rfc822\n\nFrom: a@x.test\n\n" + theirs + "\n--b--", "True?", true},
		"quoted-printable":    {"Content-Type: text/plain; charset=windows-1252\nContent-Transfer-Encoding: Quoted-Printable\n\n=80 5, d=E9j=\n=E0", "€ 5, déjà", false},
		"undeclared UTF-8":    {"\n\uFEFFdéjà", "déjà", false},
		"undeclared Latin":    {"\nd\xe9j\xe0 vu", "déjà vu", false},
		"charset in HTML":     {"Content-Type: text/html\n\n<meta charset=koi8-r>\xc4\xc1", "да", false},
		"faulty type":         {"Content-Type: text/plain; charset\n\nHello", "Hello", false},
		"flowed":              {inReply + "Content-Type: text/plain; format=flowed\n\nOne \nline\n From here\n-- \nOwner\n> a \n> b", "One line\nFrom here", false},
		"blank alternative":   {"Content-Type: multipart/alternative; boundary=b\n\n--b\n\n \n--b\n" + html + "\nHello\n--b--", "Hello", false},
	} {
		in, _, err := understood(t, c.rest)
		if err != nil || in.Text != c.own || strings.Contains(in.Material, theirs) != c.material || !c.material && in.Material != "" || in.Quoted != nil && in.Quoted.Text != "" {
			t.Errorf("%s: %v: own %q, material %q, quoted %+v", name, err, in.Text, in.Material, in.Quoted)
		}
	}
	in, _, _ := understood(t, inReply+"\nHone wrote:\n> Red?\nNo\n> Blue?\nYes")
	if in.Text != "No\nYes" || in.At.Thread != "ab" || !in.Quoted.Partial || !strings.HasSuffix(in.Quoted.Text, "> Red?\n> Blue?") {
		t.Errorf("between the lines: %+v, %+v", in, in.Quoted)
	}
}

func TestAttachmentsAreFoundAndLogosAreNot(t *testing.T) {
	_, c, err := understood(t, "Content-Type: multipart/alternative; boundary=a\n\n--a\n\nSee\n--a\n"+mixed+html+"\nSee\n--b\n"+
		"Content-Type: text/csv; charset=latin1; name=\"=?koi8-r?B?xMEuY3N2?=\"\nContent-Transfer-Encoding: base64\n\n6Q==\n--b\n"+
		"Content-Type: text/plain\nContent-Disposition: inline; filename*=utf-8''%C3%A9.txt\n\n/yes 1\n--b\n"+
		"Content-Type: image/png\nContent-ID: <logo>\n\nx\n--b\nContent-Type: application/pgp-signature\n\nx\n--b\n"+
		"Content-Type: image/png\nContent-ID: <photo>\n\n"+strings.Repeat("x", maxLogo)+"\n--b--\n--a--")
	var got []string
	for _, f := range c.files {
		got = append(got, fmt.Sprintf("%s %.6q", f.Name, f.Data))
	}
	if want := `да.csv "\xe9", é.txt "/yes 1", attachment.png "xxxxxx"`; err != nil || c.text != "See" || strings.Join(got, ", ") != want {
		t.Errorf("%v: %q with %s", err, c.text, got)
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	var nested strings.Builder
	for i := range maxDepth + 1 {
		fmt.Fprintf(&nested, "Content-Type: multipart/mixed; boundary=b%d.\n\n--b%[1]d.\n", i)
	}
	for rest, want := range map[string]string{
		nested.String() + "\nx":                                    "within each other",
		strings.Repeat("Content-Type: message/rfc822\n\n", 1000):   "within each other",
		mixed + strings.Repeat("\nx\n--b\n", maxParts):             "parts",
		"\n" + strings.Repeat("x", maxText+1):                      "over 2 MB",
		html + "\n" + strings.Repeat("<blockquote>", 1000):         "HTML",
		"Content-Type: text/plain; charset=utf-7\n\n+AOk-":         "utf-7",
		"Content-Type: multipart/encrypted; boundary=b\n\n--b--":   "encrypted",
		"Content-Transfer-Encoding: base64\n\nSGVsbG8g!!!!":        "broken",
		"Content-Transfer-Encoding: x-uuencode\n\nbegin":           "broken",
		mixed + "Content-Type: application/pdf; name=a.pdf\n\ncut": "broken",
	} {
		if _, _, err := understood(t, rest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v for %.80q", err, rest)
		}
	}
}

// However a reply is wrapped and encoded, its words come back, and the quoted ones do not.
func TestAnyEncodingOfAReplyGivesItsWords(t *testing.T) {
	alphabets := map[string][]string{"utf-8": {"é", "😀", "да"}, "iso-8859-15": {"é", "€"}, "koi8-r": {"да"}, "gb2312": {"你好"}, "iso-2022-jp": {"はい"}, "euc-kr": {"네"}}
	rapid.Check(t, func(r *rapid.T) {
		label := rapid.SampledFrom([]string{"utf-8", "iso-8859-15", "koi8-r", "gb2312", "iso-2022-jp", "euc-kr"}).Draw(r, "charset")
		words := rapid.SliceOfN(rapid.SampledFrom(append(alphabets[label], "From", "a=b", "x>y", ".", "2027")), 1, 30).Draw(r, "words")
		delsp, body := rapid.SampledFrom([]string{"no", "yes"}).Draw(r, "delsp"), " "+words[0]
		for _, word := range words[1:] {
			body += rapid.SampledFrom([]string{" ", map[string]string{"no": " \r\n ", "yes": "  \r\n "}[delsp]}).Draw(r, "gap") + word
		}
		encoding, _ := charset.Lookup(label)
		body, _ = encoding.NewEncoder().String(body + "\r\n\r\nOn 2 Jan 2027, Hone wrote:\r\n> not \r\n> mine\r\n")
		in, _, err := understood(t, fmt.Sprintf("%sContent-Type: text/plain; charset=%s; format=flowed; delsp=%s\nContent-Transfer-Encoding: base64\n\n%s",
			inReply, label, delsp, base64.StdEncoding.EncodeToString([]byte(body))))
		if err != nil || in.Text != strings.Join(words, " ") || in.Material != "" {
			r.Fatalf("%v: %q, %q", err, in.Text, in.Material)
		}
	})
}

func FuzzMail(f *testing.F) {
	f.Add("dmarc=pass (a \"b\") header.from=home.test", inReply+"Content-Type: text/plain; format=flowed\n\na \nb\n--\nOn 1/2/27 <a@b> wrote:\n> c")
	f.Add("none", "Subject: Fwd: =?utf-8?Q?a?=\nReferences: <a@b> <c@d>\n"+mixed+html+"\n<p>a<hr>From: a@b\n--b\nContent-Type: message/rfc822\n\n\nx\n--b--")
	f.Fuzz(func(t *testing.T, results, rest string) {
		if verdictOn(emailtest.AuthServID, ours+results+"\n"+letterHead) == "" && !strings.Contains(strings.ReplaceAll(strings.ToLower(results), `"`, ""), "=pass") {
			t.Errorf("%q passed", results)
		}
		in, _, err := understood(t, rest)
		if all := in.Text + in.Material; err == nil && (!utf8.ValidString(all) || strings.ContainsRune(all, 0) || in.From != owner || core.CheckSession(in.At.String()) != nil) {
			t.Errorf("got %+v", in)
		}
	})
}
