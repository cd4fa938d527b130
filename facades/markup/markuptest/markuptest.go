// Package markuptest holds the Markdown that is costliest to show. It imports nothing of Hone's.
package markuptest

import (
	"flag"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

var all = flag.Bool("shapes", false, "show every costly shape of Markdown, not only the usual few")

func shapes(size int) map[string]string {
	fill := func(unit string, share int) string { return strings.Repeat(unit, (size-100)/share/len(unit)) }
	return map[string]string{
		"words": fill("some words ", 1), "lines": fill("a\n", 1), "one word": fill("é", 1), "paragraphs": fill("a\n\n", 1),
		"code": "```\n" + fill("a\n", 1), "html": "<div>\n" + fill("a\n", 1), "items": fill("- a\n", 1), "one item": "- a\n" + fill("  - b\n", 1),
		"quoted": fill("> a\n", 1), "deep quotes": fill(strings.Repeat(">", 30)+"a\n", 1), "deep lists": fill(strings.Repeat("- ", 15)+"a\n", 1),
		"bullets": fill("- ", 1) + "a", "gaps": strings.Repeat("- ", 10) + "a" + fill("\n", 1), "indent": "- a\n" + fill(" ", 1) + "b",
		"stars": fill("*a ", 1), "brackets": fill("[a](", 1), "ticks": fill("`a`` ", 1), "tags": fill("<a <!--", 1), "entities": fill("&a", 1),
		"addresses": fill("www.a.b ", 1), "mail": fill("a_", 1), "closers": "http://a.b/" + fill(")", 1), "bold": "**" + fill("a\n", 1) + "b**",
		"marked paragraphs": fill(strings.Repeat("[a](", 700)+"\n\n", 1), "starred paragraphs": fill(strings.Repeat("*a_ ", 700)+"\n\n", 1),
		"image": "![" + fill("a\n", 1) + "](b)", "short lines": fill(strings.Repeat("a\n", 1000)+"\n", 1),
		"rows": "|a|b|\n|-|-|\n" + fill("|1|2|\n", 1), "columns": fill("|a", 2) + "\n" + fill("|-", 2), "pipes": "|a|\n|-|\n" + fill("|`\\|`|\n", 1),
		"long header": "|" + fill("h ", 2) + "|b|c|d|e|f|g|h|\n" + strings.Repeat("|-", 8) + "|\n" + fill(strings.Repeat("|1", 8)+"|\n", 2),
	}
}

// Each shows the usual shapes at a size, or with -shapes all.
// It logs the CPU time, and fails on the memory that is allocated, which no load on the machine changes.
func Each(t *testing.T, size int, show func(source string), usual ...string) {
	const perByte = 4000
	spent := func() (time.Duration, uint64) {
		var usage syscall.Rusage
		var memory runtime.MemStats
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for another first argument
		runtime.ReadMemStats(&memory)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), memory.TotalAlloc
	}
	for name, source := range shapes(size) {
		if !*all && !slices.Contains(usual, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			start, before := spent()
			show(source)
			end, after := spent()
			if t.Logf("%v of CPU, %d MiB", (end - start).Round(time.Millisecond), (after-before)>>20); after-before > uint64(perByte*size) {
				t.Errorf("over %d bytes were allocated for each of the text's", perByte)
			}
		})
	}
}
