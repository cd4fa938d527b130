package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// structuredCap bounds a reply that a product parses. A small model can otherwise loop for minutes.
const structuredCap = 800

// proxy stands between a product and the real chat model, so that every product gets the
// same terms: temperature 0, one cap on replies, and tools only if the model takes them.
type proxy struct {
	options
	url string

	mu    sync.Mutex
	spent spending
}

// spending is what a product asked of the model. The tokens include those of cached calls.
type spending struct{ Calls, Cached, Failed, TokensIn, TokensOut int }

func (s spending) String() string {
	return fmt.Sprintf("%d calls (%d cached, %d failed or abandoned), %d tokens in, %d out", s.Calls, s.Cached, s.Failed, s.TokensIn, s.TokensOut)
}

func (b *bench) startProxy() (*proxy, error) {
	if b.model == "" || b.modelURL == "" || b.out == "" {
		return nil, errors.New("this needs a real model and a folder: give -model, -model-url and -out")
	}
	p := &proxy{options: b.options}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", p.chat)
	listening := httptest.NewServer(mux)
	b.later(func() error { listening.Close(); return nil })
	p.url = listening.URL + "/v1"
	return p, os.MkdirAll(filepath.Join(b.out, "cache"), 0o755)
}

func (p *proxy) total() spending {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spent
}

func (p *proxy) chat(w http.ResponseWriter, r *http.Request) {
	var request object
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	isChat := p.level(request)
	body, _ := json.Marshal(request) // it came from JSON
	w.Header().Set("Content-Type", "application/json")
	if request["stream"] == true {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	file := p.cacheFile(body)
	reply, err := os.ReadFile(file)
	cached := err == nil
	if cached {
		_, err = w.Write(reply)
	} else if reply, err = p.forward(w, r, body, isChat); err == nil {
		err = replaceFile(file, reply)
	}
	p.count(reply, cached, err)
}

// level puts a request on the common terms, and reports whether its reply is for a person.
func (p *proxy) level(request object) (isChat bool) {
	// PicoClaw asks for JSON in words only.
	isChat = request["response_format"] == nil && !strings.Contains(fmt.Sprint(request["messages"]), "Return exactly one JSON object")
	request["temperature"], request["max_tokens"] = 0, structuredCap
	if isChat {
		request["max_tokens"] = p.replyCap
	}
	delete(request, "max_completion_tokens")
	delete(request, "prompt_cache_key")
	if !p.modelTools {
		delete(request, "tools")
		delete(request, "tool_choice")
	}
	if request["stream"] == true {
		request["stream_options"] = object{"include_usage": true}
	}
	return isChat
}

// cacheFile names a request. Prompts hold the time of day, which would make each minute's a new one.
func (p *proxy) cacheFile(body []byte) string {
	key := bytes.ReplaceAll(body, []byte(time.Now().Format("15:04")), nil)
	return filepath.Join(p.out, "cache", fmt.Sprintf("%x", sha256.Sum256(key)))
}

// forward relays the reply as it comes, since a product gives up on a silent model.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request, body []byte, isChat bool) ([]byte, error) {
	resp, err := postJSON(r.Context(), strings.TrimRight(p.modelURL, "/")+"/chat/completions", body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return nil, err
	}
	defer resp.Body.Close()
	w.WriteHeader(resp.StatusCode)
	var reply []byte
	for lines := bufio.NewReader(resp.Body); err == nil; {
		var line []byte
		if line, err = lines.ReadBytes('\n'); isChat {
			// The cap is ours, so no product should react to it.
			line = bytes.ReplaceAll(line, []byte(`"finish_reason":"length"`), []byte(`"finish_reason":"stop"`))
		}
		reply = append(reply, line...)
		_, _ = w.Write(line) // a product that has left cancels the request, which ends the loop
		_ = http.NewResponseController(w).Flush()
		if bytes.HasPrefix(line, []byte("data: [DONE]")) {
			_, _ = io.WriteString(w, "\n")
			reply, err = append(reply, '\n'), io.EOF
		}
	}
	if resp.StatusCode != http.StatusOK || !errors.Is(err, io.EOF) || !bytes.Contains(reply, []byte(`"finish_reason":"`)) {
		return nil, fmt.Errorf("the model's reply (%s) is incomplete: %w", resp.Status, err)
	}
	return reply, nil
}

func (p *proxy) count(reply []byte, cached bool, err error) {
	tokens := func(field string) (n int) {
		for _, match := range regexp.MustCompile(`"`+field+`":\s*(\d+)`).FindAllSubmatch(reply, -1) {
			n, _ = strconv.Atoi(string(match[1])) // digits only
		}
		return n
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent.Calls++
	p.spent.TokensIn += tokens("prompt_tokens")
	p.spent.TokensOut += tokens("completion_tokens")
	if cached {
		p.spent.Cached++
	}
	if err != nil {
		p.spent.Failed++
	}
}

// replaceFile writes a whole file or none, as a long run may be interrupted.
func replaceFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
