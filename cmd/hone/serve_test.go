package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestServerNeedsItsTokenAndLearnsLikeAnyChat(t *testing.T) {
	h := scriptedHone(t)
	url := h.serve()
	token := strings.Fields(strings.SplitAfter(h.read("secrets.yaml"), "web_token:")[1])[0]
	if status, _ := request(t, http.MethodGet, url+"/api/v1/health", "", ""); status != http.StatusOK {
		t.Fatalf("health: %d", status)
	}
	for _, c := range []struct {
		token, body string
		want        int
	}{
		{"", `{"message": "hi"}`, http.StatusUnauthorized},
		{token + "x", `{"message": "hi"}`, http.StatusUnauthorized},
		{token, `{"message": `, http.StatusBadRequest},
		{token, `{"message": " "}`, http.StatusBadRequest},
		{token, `{"message": "` + strings.Repeat("a", 1<<20+1) + `"}`, http.StatusRequestEntityTooLarge},
	} {
		if status, reply := request(t, http.MethodPost, url+"/api/v1/chat", c.token, c.body); status != c.want || reply["detail"] == nil {
			t.Errorf("%.30s: got %d %v, want %d", c.body, status, reply, c.want)
		}
	}
	for i, name := range []string{"Bob", "Dana", "Eli"} {
		_, reply := request(t, http.MethodPost, url+"/api/v1/chat", token, `{"session": "web", "message": "Write a thank-you note to `+name+`"}`)
		if answer, _ := reply["answer"].(string); !strings.Contains(answer, name) || reply["session"] != "web" || reply["turn"] != float64(i+1) {
			t.Fatalf("got %v", reply)
		}
	}
	must(t, eventually(func() bool { return strings.Contains(h.run("proposals", "list", "--json"), "thank-you-note") }))
	h.run("proposals", "approve", "1") // in another process
	if _, reply := request(t, http.MethodPost, url+"/api/v1/chat", token, `{"message": "Write a thank-you note to Fay"}`); reply["skill"] != "thank-you-note" {
		t.Fatalf("got %v", reply)
	}
}
