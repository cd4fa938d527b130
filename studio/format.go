package studio

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	template "github.com/DataDog/datadog-agent/pkg/template/html"

	"hone/core"
	"hone/data"
	"hone/data/search"
	"hone/data/wording"
	"hone/facades/markup"
	"hone/reflection"
)

// functions are all that the templates may call. This copy of html/template calls no methods, so that the linker can drop the unused ones.
func (s *Studio) functions() template.FuncMap {
	return template.FuncMap{
		"markdown": markdown, "diff": diffLines, "exact": exact, "icon": icon, "clip": search.Clip, "seg": url.PathEscape, "with_query": withQuery, "for_agent": agentQuery,
		"count": count, "short": short, "size": wording.Size[int64], "money": money, "percent": percent, "took": wording.Millis, "sentence": sentence, "meter": meter,
		"what": core.What, "list": func(items ...any) []any { return items }, "slug": func(v any) string { return strings.ReplaceAll(fmt.Sprint(v), " ", "-") },
		"when": s.when, "day": func(t time.Time) string { return t.Format("2 Jan 2006") },
		"query": func(u *url.URL, name string) string { return u.Query().Get(name) }, "agent_of": data.AgentOf,
		"attached": exchange.Attached, "verdict": exchange.Verdict,
		"total": data.Tally.Total, "rate": data.Tally.Rate, "amount": core.Forgetting.Count, "remainder": core.Forgetting.Remainder,
		"cases": reflection.Proof.Count, "handle": data.Account.Handle, "admitted": data.Account.Admitted,
		"is_open": func(e interface{ Open() bool }) bool { return e.Open() }, "late": func(r interface{ Late() bool }) bool { return r.Late() },
		"by_hand": func(f interface{ ByHand() bool }) bool { return f.ByHand() }, "gave_up": func(t interface{ GaveUp() bool }) bool { return t.GaveUp() },
	}
}

// when words a time in the owner's zone, as briefly as is clear.
func (s *Studio) when(t time.Time) string {
	now := s.agent.Now()
	t = t.In(now.Location())
	for days, name := range map[int]string{-1: "Yesterday", 0: "Today", 1: "Tomorrow"} {
		if now.AddDate(0, 0, days).Format(time.DateOnly) == t.Format(time.DateOnly) {
			return name + t.Format(", 15:04")
		}
	}
	switch {
	case t.IsZero():
		return ""
	case t.Year() == now.Year():
		return t.Format("2 Jan, 15:04")
	default:
		return t.Format("2 Jan 2006")
	}
}

func count(n int, noun string) string { return short(n) + " " + wording.Plural(n, noun) }

func short(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	case n >= 1e3:
		return fmt.Sprintf("%d,%03d", n/1000, n%1000)
	default:
		return strconv.Itoa(n)
	}
}

// money has no sign, as prices are in whatever currency the owner gave them.
func money(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("%.4f", amount)
	}
	return fmt.Sprintf("%.2f", amount)
}

func percent(rate *float64) string {
	if rate == nil {
		return "–"
	}
	return fmt.Sprintf("%.0f%%", 100**rate)
}

// sentence gives the core's words, which are written to follow a colon, a capital.
func sentence(words any) string {
	text := fmt.Sprint(words)
	if first, _, _ := strings.Cut(text, " "); first == "" || first[0] > 'z' || strings.ContainsAny(first, "/._0123456789") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// exact names each character that could not be seen, for text that the owner is asked to allow.
func exact(text string) string { return reveal(text, "\n") }

// reveal does so for all but some.
func reveal(text, but string) string {
	var shown strings.Builder
	for _, r := range text {
		if markup.Unseen(r) && !strings.ContainsRune(but, r) {
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// withQuery is the address of the same page with one parameter changed.
func withQuery(page *url.URL, name string, value any) string {
	query := page.Query()
	if query.Set(name, fmt.Sprint(value)); value == "" {
		query.Del(name)
	}
	return strings.TrimSuffix(page.EscapedPath()+"?"+query.Encode(), "?")
}

type diffLine struct{ Kind, Text string }

// diffLines reads a unified diff. Its two opening lines and its line numbers tell a reader nothing here.
func diffLines(diff string) (lines []diffLine) {
	const spelling = "\u00a0\u200c\u200d\ufe0f" // ordinary words and emoji have these; others could hide an instruction
	_, hunks, _ := strings.Cut(diff, "\n@@")
	for line := range strings.Lines("@@" + hunks) {
		kind := map[byte]string{'+': "add", '-': "del", ' ': "same", '@': "gap"}[line[0]]
		if kind == "gap" && len(lines) > 0 {
			lines = append(lines, diffLine{kind, ""})
		} else if kind != "gap" && kind != "" {
			lines = append(lines, diffLine{kind, reveal(strings.TrimRight(line[1:], "\r\n"), spelling)})
		}
	}
	return lines
}

// meter is a tally as shares of a bar, in percent.
func meter(t data.Tally) (shares struct{ Helped, Failed float64 }) {
	total := float64(max(t.Total(), 1))
	shares.Helped, shares.Failed = 100*float64(t.Helped)/total, 100*float64(t.Failed)/total
	return shares
}
