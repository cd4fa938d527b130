package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"hone/core"
	"hone/core/tasks"
)

type (
	health struct {
		Status string `json:"status"`
	}
	info struct {
		Version  string    `json:"version"`
		Started  time.Time `json:"started"`
		Home     string    `json:"home"`
		Timezone string    `json:"timezone"`
		Model    string    `json:"model"`
		Learning bool      `json:"learning"`
		Waiting  int       `json:"proposals_waiting"`
	}
)

func (s *Server) serverRoutes() []route {
	return []route{
		op("GET /health", "Say that the server is up; this alone needs no token", func(context.Context, none) (health, error) { return health{"ok"}, nil }),
		op("GET /info", "Describe this server", func(context.Context, none) (info, error) {
			a := s.Agent
			waiting, err := a.Waiting()
			return info{s.Version, s.started, string(a.DB.Home), a.Now().Location().String(), a.Models().Chat.Name, a.Learning.Enabled, waiting}, err
		}),
		op("GET /openapi.json", "This document", func(context.Context, none) (object, error) { return s.openAPI() }),
		raw("GET //metrics", "Metrics in Prometheus' text format", "text/plain", s.scrape),
	}
}

// turnBuckets are the upper bounds of the histogram of answers, in milliseconds.
var turnBuckets = [...]int64{100, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000}

// metrics counts what this process has done.
type metrics struct {
	direct, withSkill, failed atomic.Int64
	input, output, millis     atomic.Int64
	steps, failedSteps        atomic.Int64
	within                    [len(turnBuckets) + 1]atomic.Int64 // the last is for those beyond every bound
}

func (m *metrics) count(e core.Event) {
	switch {
	case e.Kind == core.Failed:
		m.failed.Add(1)
	case e.Kind == core.Stepped && e.Step.Problem != "":
		m.failedSteps.Add(1)
	case e.Kind == core.Stepped:
		m.steps.Add(1)
	case e.Kind == core.Answered:
		if e.Answer.Skill == nil {
			m.direct.Add(1)
		} else {
			m.withSkill.Add(1)
		}
		m.input.Add(int64(e.Answer.InputTokens))
		m.output.Add(int64(e.Answer.OutputTokens))
		m.millis.Add(e.Answer.Millis)
		bucket, _ := slices.BinarySearch(turnBuckets[:], e.Answer.Millis)
		m.within[bucket].Add(1)
	}
}

// family writes a metric. samples are in pairs: what follows the name, and the value.
func family(w io.Writer, name, kind, help string, samples ...any) {
	fmt.Fprintf(w, "# HELP hone_%s %s\n# TYPE hone_%[1]s %[3]s\n", name, help, kind)
	for pair := range slices.Chunk(samples, 2) {
		fmt.Fprintf(w, "hone_%s%s %v\n", name, pair[0], pair[1])
	}
}

func (s *Server) scrape(c echo.Context, _ none) error {
	m, w := &s.metrics, new(strings.Builder)
	waiting, waitErr := s.Agent.Waiting()
	spent, spendErr := s.Agent.Budget.Today()
	queue, queueErr := tasks.List(s.Agent.DB.Store)
	catalog, err := s.Agent.Skills.Scan(c.Request().Context())
	if err := errors.Join(err, waitErr, spendErr, queueErr); err != nil {
		return err
	}
	var buckets []any
	answers, failed := int64(0), 0
	for i := range m.within {
		bound := "+Inf"
		if i < len(turnBuckets) {
			bound = fmt.Sprint(float64(turnBuckets[i]) / 1000)
		}
		answers += m.within[i].Load()
		buckets = append(buckets, `_bucket{le="`+bound+`"}`, answers)
	}
	for _, task := range queue {
		if task.GaveUp() {
			failed++
		}
	}
	family(w, "turns_total", "counter", "Turns that ended.", `{result="direct"}`, m.direct.Load(), `{result="skill"}`, m.withSkill.Load(), `{result="failed"}`, m.failed.Load())
	family(w, "answer_seconds", "histogram", "The time to a whole answer.", append(buckets, "_sum", float64(m.millis.Load())/1000, "_count", answers)...)
	family(w, "answer_tokens_total", "counter", "Tokens of answered turns.", `{direction="input"}`, m.input.Load(), `{direction="output"}`, m.output.Load())
	family(w, "tool_calls_total", "counter", "Calls to tools.", `{result="ok"}`, m.steps.Load(), `{result="refused_or_failed"}`, m.failedSteps.Load())
	family(w, "cost_today", "gauge", "What models have cost since midnight.", "", spent)
	family(w, "skills", "gauge", "Skills in the folder.", `{state="usable"}`, len(catalog.Entries), `{state="broken"}`, len(catalog.Problems))
	family(w, "proposals_waiting", "gauge", "Proposals that wait for the owner.", "", waiting)
	family(w, "approvals_waiting", "gauge", "Calls that wait for consent.", "", len(s.questions()))
	family(w, "tasks", "gauge", "Tasks in the queue.", `{state="waiting"}`, len(queue)-failed, `{state="failed"}`, failed)
	family(w, "goroutines", "gauge", "Goroutines that exist.", "", runtime.NumGoroutine())
	family(w, "start_time_seconds", "gauge", "When the server started.", "", s.started.Unix())
	return c.Blob(http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", []byte(w.String()))
}
