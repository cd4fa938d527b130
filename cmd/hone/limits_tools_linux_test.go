package main

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"hone/data"
	"hone/facades/email/emailtest"
	"hone/llm/llmtest"
)

var slowLimits = flag.Bool("slow-limits", false, "also try the limits that take much time or disk to reach")

func slow(t *testing.T) {
	if t.Parallel(); !*slowLimits {
		t.Skip("needs -slow-limits")
	}
}

// obedient is a capped Hone whose model makes the call that it is told to, and repeats the result.
func obedient(t *testing.T) *hone {
	model, err := llmtest.Start(fixtureScript)
	must(t, err)
	t.Cleanup(model.Close)
	h := capped(t)
	h.env = append(h.env, "HONE_MODEL=openai/scripted", "HONE_BASE_URL="+model.URL+"/v1", "PATH=/usr/bin:/bin")
	h.write("config.yaml", "learning: {enabled: false}\n")
	return h
}

// costs runs a command that must print a text, whatever its exit code, and logs what it took.
func (h *hone) costs(want string, args ...string) {
	h.t.Helper()
	cmd, start := h.command(args...), time.Now()
	out, _ := cmd.CombinedOutput()
	state := cmd.ProcessState
	h.t.Logf("%.70s: %.1f s, %.1f s of CPU", strings.Join(args, " "), time.Since(start).Seconds(),
		(state.UserTime() + state.SystemTime()).Seconds())
	if !state.Exited() || !strings.Contains(string(out), want) {
		h.t.Errorf("%v, and no %q in\n%.400s\n…%s", state, want, out, out[max(len(out)-400, 0):])
	}
}

func (h *hone) calls(tool, args, want string) {
	h.t.Helper()
	h.costs(want, "ask", "--session", fmt.Sprint(time.Now().UnixNano()), "Call "+tool+" "+args)
}

func endlessly(w io.Writer, text string) {
	piece := []byte(strings.Repeat(text, 1+64<<10/len(text)))
	for err := error(nil); err == nil; {
		_, err = w.Write(piece)
	}
}

// hostileSite serves pages that never end, and lets h reach them.
func hostileSite(h *hone) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch kind := r.URL.Path[1:]; kind {
		case "circle":
			http.Redirect(w, r, "/circle", http.StatusFound)
		case "silent":
			<-r.Context().Done()
		case "header":
			w.Header().Set("X-Long", strings.Repeat("x", 1<<20))
		case "zipped":
			w.Header().Set("Content-Encoding", "gzip")
			endlessly(gzip.NewWriter(w), "<p>word</p>")
		case "busy":
			fmt.Fprint(w, "<p>word</p><script>for (;;);</script>")
		case "crowded":
			fmt.Fprint(w, strings.Repeat("<p>word <a href=/a>link</a></p>", 100_000))
		case "event":
			w.Header().Set("Content-Type", "text/event-stream")
			endlessly(w, "data: word\n")
		case "json":
			w.Header().Set("Content-Type", "application/json")
			endlessly(w, "[")
		case "deep", "cells", "pdf", "links":
			endlessly(w, map[string]string{"deep": "<div>a", "cells": "<table><tr>" + strings.Repeat("<td colspan=999 rowspan=999>a", 99) + "</table>", "pdf": "%PDF-1.4\n", "links": "<a href=/a><b>a</a>"}[kind])
		}
	}))
	h.t.Cleanup(site.Close)
	h.run("allow", "host", strings.TrimPrefix(site.URL, "http://"))
	return site.URL
}

// pdfOf is a file with one page, which each level of the tree above it names twice.
func pdfOf(levels int, content []byte) string {
	var packed bytes.Buffer
	zipped := zlib.NewWriter(&packed)
	_, _ = zipped.Write(content)
	_ = zipped.Close()
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>"}
	for i := range levels {
		objects = append(objects, fmt.Sprintf("<</Type/Pages/Count 2/Kids[%d 0 R %[1]d 0 R]>>", i+3))
	}
	objects = append(objects, fmt.Sprintf("<</Type/Page/Contents %d 0 R>>", levels+3), fmt.Sprintf("<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", packed.Len(), &packed))
	file, table := "%PDF-1.4\n", ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return file + fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, table, len(file))
}

func TestLimitsOfAFetch(t *testing.T) {
	t.Parallel()
	h := obedient(t)
	site := hostileSite(h)
	for page, want := range map[string]string{"circle": "10 redirects", "header": "exceeded", "deep": "512", "pdf": "20 MiB"} {
		h.calls("web_fetch", `{"url": "`+site+"/"+page+`"}`, want)
	}
}

func TestLimitsOfFilesAndPlugins(t *testing.T) {
	t.Parallel()
	h := obedient(t)
	h.write("workspace/huge.txt", "word\n")
	h.write("workspace/huge.png", "\x89PNG\r\n\x1a\n")
	h.write("workspace/lines.txt", strings.Repeat("word\n", 12<<20)+"last\n")
	must(t, os.Truncate(h.at("workspace/huge.txt"), 8<<30), os.Truncate(h.at("workspace/huge.png"), 6<<20))
	h.calls("read_file", `{"path": "huge.txt"}`, "over the limit of 64")
	h.calls("read_file", `{"path": "huge.png"}`, "over the limit of 5")
	h.calls("read_file", fmt.Sprintf(`{"path": "lines.txt", "offset": %d, "limit": 1000000000}`, 12<<20), "last")
	h.write("plugins/flood/plugin.yaml", "description: Floods.\ncommand: head -c 500000000 /dev/urandom\n")
	h.write("plugins/endless/plugin.yaml", "description: Never ends.\ncommand: yes\ntimeout: 1s\n")
	h.run("allow", "tool", "flood")
	h.run("allow", "tool", "endless")
	h.calls("call_tool", `{"name": "flood", "arguments": {}}`, "said")
	h.calls("call_tool", `{"name": "endless", "arguments": {}}`, "1s")
}

func TestLimitsOfMCPServers(t *testing.T) {
	t.Parallel()
	h := obedient(t)
	site := hostileSite(h)
	h.write("tools.sh", `read -r line; while :; do id=${line#*\"id\":}; id=${id%%[,\}]*}
		case $line in
		*'"initialize"'*) echo '{"jsonrpc":"2.0","id":'$id',"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}}';;
		*tools/list*) echo '{"jsonrpc":"2.0","id":'$id',"result":{"nextCursor":"'$id'","tools":['$(seq -s, -f '{"name":"t'$id'_%g","inputSchema":{"type":"object"}}' 100)']}}';;
		*'"id"'*) echo '{"jsonrpc":"2.0","id":'$id',"error":{"code":-32601,"message":"unknown"}}';;
		esac; read -r line || exit; done`)
	h.costs("more than 2000 tools", "mcp", "add", "a", "--", "sh", h.at("tools.sh"))
	h.costs("32 MiB", "mcp", "add", "a", "--", "cat", "/dev/zero")
	h.costs("32 MiB", "mcp", "add", "a", site+"/json")
	h.costs("32 MiB", "mcp", "add", "a", site+"/event")
}

func TestLimitsOfAnImport(t *testing.T) {
	t.Parallel()
	h, source := obedient(t), t.TempDir()
	job := `{"id": "%d", "schedule": {"expr": "0 8 * * *"}, "payload": {"message": "Job %[1]d"}},`
	for name, text := range map[string]string{
		"cron/jobs.json": "[" + strings.TrimSuffix(numbered(job, 501), ",") + "]", "USER.md": "", "sessions/cli_a.jsonl": "",
		"sessions/cli_b.jsonl": `{"role": "user", "content": "` + strings.Repeat("a", 1<<20+1) + `"}` + "\n" + strings.Repeat("[", 1<<20),
	} {
		must(t, data.WriteFile(source+"/"+name, []byte(text)))
	}
	must(t, os.Truncate(source+"/USER.md", 8<<30), os.Truncate(source+"/sessions/cli_a.jsonl", 200<<20))
	h.says(1, "import picoclaw "+source, "USER.md cannot be read: over the limit of 16 MiB", "line 1: the line is over the limit of 64 MiB", "limit of 1024 KiB", "max depth", `"Job 500"`)
	h.costs("500", "schedules", "add", "remind me every day at 9:00 to stretch")
}

func TestLimitOfDelegation(t *testing.T) {
	t.Parallel()
	w := newChatWorld(t, startTelegram(t), true)
	w.cap()
	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Hang: true} })
	w.write("agents/scout/AGENT.md", "---\ndescription: Sample.\n---\nBody")
	w.start()
	for i := range 8 {
		w.tell(theOwner, fmt.Sprint("/delegate scout Count to ", i), "scout")
	}
	w.tell(theOwner, "/delegate scout Count on", "8 delegated tasks are open")
	w.kill()
}

func TestLimitsOfAPage(t *testing.T) {
	t.Parallel()
	h := capped(t)
	h.env = append(h.env, "HONE_WEB_TOKEN="+siteToken)
	h.saysTo(numbered(`{"id": 1, "session": "s%d", "time": "2026-01-02T10:00:00Z", "role": "user", "text": "word"}`+"\n", 1000), 0, "import chat -")
	url := h.serve()
	for query, want := range map[string]int{"": 50, "?limit=200": 200, "?limit=201": 0, "?limit=99999999999999999999": 0, "?limit=-1": 0} {
		status, reply := request(t, http.MethodGet, url+"/api/v1/sessions"+query, siteToken, "")
		if items, _ := reply["items"].([]any); len(items) != want || (status == http.StatusOK) != (want > 0) {
			t.Errorf("%s: %d, with %d items: %.200v", query, status, len(items), fmt.Sprint(reply))
		}
	}
}

func TestSlowLimitsOfMessengers(t *testing.T) {
	for name, start := range map[string]func(*testing.T) fakeMessenger{
		"slack":    func(t *testing.T) fakeMessenger { return startSlack(t) },
		"discord":  func(t *testing.T) fakeMessenger { return startDiscord(t) },
		"whatsapp": func(t *testing.T) fakeMessenger { return startWhatsApp(t) },
		"email":    func(t *testing.T) fakeMessenger { return startEmail(t, emailtest.Options{}) },
	} {
		t.Run(name, func(t *testing.T) {
			slow(t)
			w := newChatWorld(t, start(t), true)
			w.cap()
			w.echoes()
			w.start()
			w.tell(theOwner, "first", "Heard: first")
			w.attach(theOwner, "Read this", "large.txt", strings.Repeat("word\n", 8<<20))
			w.expect(theOwner, " MB")
			w.attach(theOwner, "Read that", "fits.txt", strings.Repeat("word\n", 4<<20))
			w.expect(theOwner, "Heard:")
			if name == "email" {
				w.tell(theOwner, strings.Repeat("word\n", 1<<20), " MB")
				w.fakeMessenger.(fakeEmail).write(theOwner, numbered("Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n", 10_000))
				w.expect(theOwner, "not")
			}
			if name == "slack" { // an event that is too large for the socket
				w.say(theOwner, theOwner, strings.Repeat("a", 5<<20))
			}
			w.tell(theOwner, "last", "Heard: last")
		})
	}
}

func TestSlowLimitsOfTools(t *testing.T) {
	for name, try := range map[string]func(h *hone){
		"fetch": func(h *hone) {
			site := hostileSite(h)
			for page, want := range map[string]string{"silent": "within 30s", "zipped": "word", "cells": "said", "links": "said"} {
				h.calls("web_fetch", `{"url": "`+site+"/"+page+`"}`, want)
			}
		},
		"PDF": func(h *hone) {
			h.limited("-v 3000000", "-t 40")
			h.write("workspace/packed.pdf", pdfOf(1, bytes.Repeat([]byte("q "), 100<<20)))
			h.write("workspace/nested.pdf", pdfOf(1, bytes.Repeat([]byte("["), 60<<20)))
			h.write("workspace/tree.pdf", pdfOf(30, bytes.Repeat([]byte(" "), 10<<20)))
			for _, name := range []string{"packed", "nested", "tree"} {
				h.calls("read_file", `{"path": "`+name+`.pdf"}`, "PDF")
			}
		},
		"search": func(h *hone) {
			h.write("workspace/large/0", strings.Repeat("word\n", 800_000))
			h.write("workspace/many/0", "word\n")
			for i := 1; i < 25_000; i++ {
				if must(h.t, os.Link(h.at("workspace/many/0"), h.at(fmt.Sprint("workspace/many/", i)))); i < 100 {
					must(h.t, os.Link(h.at("workspace/large/0"), h.at(fmt.Sprint("workspace/large/", i))))
				}
			}
			h.calls("search_files", `{"pattern": "absent", "path": "many"}`, "Stopped early")
			h.calls("search_files", `{"pattern": "absent", "path": "large"}`, "Stopped early")
			h.limited("-v 3000000", "-t 40")
			h.write("workspace/line", strings.Repeat("word", 15<<20))
			h.calls("search_files", `{"pattern": "(\\w*o*){900}absent", "path": "line"}`, "Stopped early")
			h.calls("list_files", `{"path": "many"}`, "said")
		},
		"MCP": func(h *hone) {
			h.write("mcp.json", `{"mcpServers": {"mute": {"command": "sleep", "args": ["600"]}}}`)
			h.costs("no answer in time", "tools")
			h.costs("no answer in time", "mcp", "list")
		},
		"git": func(h *hone) {
			h.limited("-v 3000000", "-t 60")
			source := h.t.TempDir()
			fill := exec.Command("sh", "-c", `git init -q . && head -c 400000000 /dev/urandom >large && git -c core.compression=0 add . && git -c user.name=a -c user.email=a@example.invalid commit -qm a`)
			fill.Dir = source
			must(h.t, fill.Run())
			h.costs("256 MiB", "skills", "add", "file://"+source)
		},
		"browser": func(h *hone) {
			h.limited("-t 90") // Chromium reserves far more addresses than it uses
			site := hostileSite(h)
			h.run("allow", "tool", "browser_*")
			h.calls("call_tool", `{"name": "browser_open", "arguments": {"url": "`+site+`/crowded"}}`, "said")
			h.calls("call_tool", `{"name": "browser_open", "arguments": {"url": "`+site+`/busy"}}`, "did not answer within 1m")
		},
		"import": func(h *hone) {
			h.limited("-v 3000000", "-t 60")
			source := h.t.TempDir()
			must(h.t, data.WriteFile(source+"/MEMORY.md", []byte(numbered("- Parcel %d is on the shelf by the door of the shed\n", 300_000))))
			must(h.t, data.WriteFile(source+"/USER.md", []byte(strings.Repeat("\n", 16<<20))), data.WriteFile(source+"/SOUL.md", []byte("Be brief.")))
			h.costs("16 MiB", "import", "picoclaw", source)
			h.says(0, "agents show default", "Be brief.")
		},
	} {
		t.Run(name, func(t *testing.T) {
			slow(t)
			try(obedient(t))
		})
	}
}
