package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"text/tabwriter"
	"time"
)

// The units of rows.
const (
	millis  = "ms"
	size    = "bytes"
	mib     = "MiB"
	factor  = "×"
	counted = "count"
	perTurn = "per turn"
)

// row is one measure. What does not apply, or needs an absent peer, is nil.
type row struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Unit     string   `json:"unit"`
	Hone     float64  `json:"hone"`
	PicoClaw *float64 `json:"picoclaw"`
	Ratio    *float64 `json:"ratio"` // PicoClaw's figure over Hone's
	Target   string   `json:"target"`
	Met      *bool    `json:"met"`
	Others   []other  `json:"others,omitempty"`
}

// other is a further peer's figure.
type other struct {
	Name   string  `json:"name"`
	Figure float64 `json:"figure"`
}

// newRow takes Hone's figure and then, if there is one, the peer's.
func newRow(id, name, unit string, figures ...float64) row {
	r := row{ID: id, Name: name, Unit: unit, Hone: figures[0]}
	if len(figures) > 1 {
		r.PicoClaw = &figures[1]
		if r.Hone > 0 {
			r.Ratio = new(figures[1] / r.Hone)
		}
	}
	return r
}

func (r row) atMost(limit float64) row {
	r.Target, r.Met = "≤ "+r.format(limit), new(r.Hone <= limit)
	return r
}

func (r row) atLeast(limit float64) row {
	r.Target, r.Met = "≥ "+r.format(limit), new(r.Hone >= limit)
	return r
}

func (r row) faster(times float64) row {
	r.Target = fmt.Sprintf("%g× faster", times)
	if r.Ratio != nil {
		r.Met = new(*r.Ratio >= times)
	}
	return r
}

func (r row) belowPeer() row {
	r.Target = "below PicoClaw"
	if r.PicoClaw != nil {
		r.Met = new(r.Hone < *r.PicoClaw)
	}
	return r
}

func (r row) format(figure float64) string {
	switch r.Unit {
	case size:
		return commas(int(figure)) + " " + size
	case counted:
		return commas(int(figure))
	case factor:
		return fmt.Sprintf("%.2f×", figure)
	case mib:
		return fmt.Sprintf("%.1f %s", figure, mib)
	default:
		return fmt.Sprintf("%.2f %s", figure, r.Unit)
	}
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}

type report struct {
	Time     time.Time `json:"time"`
	Platform string    `json:"platform"`
	Cores    int       `json:"cores"`
	Runs     int       `json:"runs"`
	Scale    float64   `json:"scale"`
	Rows     []row     `json:"rows"`
}

func newReport(opts options) report {
	return report{
		Time: time.Now().UTC().Truncate(time.Second), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Cores: runtime.NumCPU(), Runs: opts.runs, Scale: opts.scale,
	}
}

func (r report) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Measure\tHone\tPicoClaw or peer\tRatio\tTarget\tResult")
	for _, line := range r.Rows {
		peer, ratio, result := "-", "-", "-"
		if line.PicoClaw != nil {
			peer = line.format(*line.PicoClaw)
		}
		if line.Ratio != nil {
			ratio = fmt.Sprintf("%.2f×", *line.Ratio)
		}
		if line.Met != nil && *line.Met {
			result = "met"
		} else if line.Met != nil {
			result = "MISSED"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", line.Name, line.format(line.Hone), peer, ratio, cmp.Or(line.Target, "-"), result)
		for _, o := range line.Others {
			fmt.Fprintf(table, "  beside %s\t\t%s\t%.2f×\t\t\n", o.Name, line.format(o.Figure), o.Figure/line.Hone)
		}
	}
	fmt.Fprintf(table, "\nTimes are medians of %d runs on %s with %d cores. The ratio is the peer's figure over Hone's.\n", r.Runs, r.Platform, r.Cores)
	return table.Flush()
}

// save writes the report as JSON, unless path is empty.
func (r report) save(path string) error {
	if path == "" {
		return nil
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

// share counts how often something happened.
type share struct{ did, of int }

func (s *share) add(did bool) {
	if s.of++; did {
		s.did++
	}
}

func (s share) percent() float64 { return 100 * float64(s.did) / float64(max(s.of, 1)) }

func (s share) misses() int { return s.of - s.did }

// mark makes a failure stand out in a transcript.
func mark(right bool) string {
	if right {
		return "right"
	}
	return "WRONG"
}
