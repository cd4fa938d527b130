package main

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"hone/facades/notify/notifytest"
	"hone/llm/llmtest"
)

func startReceiver(t *testing.T, kind string) *notifytest.Receiver {
	receiver := notifytest.Start(kind, testBeat)
	t.Cleanup(receiver.Close)
	return receiver
}

func received(r *notifytest.Receiver) string {
	texts, _, _ := r.Seen()
	return strings.Join(texts, "|")
}

// notifies is a model that passes "tell NAME TEXT" to the tool, and echoes all else.
func notifies(request string, call llmtest.Call) *llmtest.Response {
	_, order, _ := strings.Cut(request, "tell ")
	if name, text, ordered := strings.Cut(order, " "); ordered {
		return callsTool(call, "call_tool", fmt.Sprintf(`{"name": "notify", "arguments": {"target": %q, "text": %q}}`, name, text))
	}
	return &llmtest.Response{Text: "Heard: " + request}
}

// keptSecret fails if a target's key or secret is anywhere but in its own file.
func (w *chatWorld) keptSecret(said ...string) {
	w.t.Helper()
	for _, secret := range []string{notifytest.Key, notifytest.Secret} {
		prompted := slices.ContainsFunc(w.model.Calls(), func(c llmtest.Call) bool { return bytes.Contains(c.Body, []byte(secret)) })
		shown := strings.Join(slices.Concat(said, w.texts(theOwner), []string{w.logged()}), "\n")
		if names := w.holders(secret); !slices.Equal(names, []string{"targets.json"}) || prompted || strings.Contains(shown, secret) {
			w.t.Errorf("a secret is in the files %v, in a prompt (%v), or in %q", names, prompted, shown)
		}
	}
}

func TestAOneShotNotifiesWithConsentAndNoServer(t *testing.T) {
	w, _ := telegramWorld(t)
	hook := startReceiver(t, "webhook")
	w.answers(notifies)
	if said := w.run("ask", "tell ops nothing"); !strings.Contains(said, `no tool "notify"`) {
		t.Errorf("with no target: %s", said)
	}
	add := w.command("targets", "add", "Ops", "webhook")
	add.Stdin = strings.NewReader("\uFEFF" + hook.URL + "\r\n" + notifytest.Secret + "\r\n")
	if out, err := add.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v", out, err)
	}
	said := []string{w.run("targets", "test", "ops"), w.run("targets", "--json"), w.run("ask", "tell ops unasked")}
	if !strings.Contains(said[2], "hone allow target ops") {
		t.Errorf("with no rule: %s", said[2])
	}
	w.run("allow", "target", "ops")
	hook.Fail(func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) })
	said = append(said, w.run("ask", "tell ops [Current time: 14:44 UTC] green, at "+hook.URL))
	w.until("the worker tries again", func() bool { return received(hook) == "This is a test from Hone.|green, at [redacted]" })
	if _, ids, _ := hook.Seen(); len(ids) != 3 || ids[1] != ids[2] || ids[0] == ids[1] {
		t.Errorf("the ids were %q", ids)
	}

	hook.Fail(func(w http.ResponseWriter) { w.WriteHeader(http.StatusGone) })
	w.run("ask", "tell ops refused")
	w.until("the owner is told", func() bool {
		out, _ := w.command("ask", "hi").CombinedOutput()
		return strings.Contains(string(out), "could not be sent to ops: ops answered 410")
	})
	for _, wrong := range [][]string{
		{"add", hook.URL, "webhook", "ops"}, {"add", "ops", "webhook", hook.URL + "2"}, {"add", "x", "webhook", "https://oapi.dingtalk.com/" + notifytest.Key},
		{"add", "x", "chat", "telegram:33"}, {"add", "x", "wecom", hook.URL, notifytest.Secret}, {"test", hook.URL}, {"remove", "nobody"},
	} {
		out, err := w.command(append([]string{"targets"}, wrong...)...).CombinedOutput()
		if said = append(said, string(out)); err == nil {
			t.Errorf("%q passed", wrong)
		}
	}
	w.keptSecret(append(said, w.run("tasks", "list"))...)
	if w.run("targets", "remove", "ops"); strings.Contains(w.run("allow", "list")+w.run("tools"), "ops") || strings.Contains(w.run("tools"), "notify") {
		t.Error("the tool or its rule outlived the target")
	}
}

func TestOnlyTheOwnerSendsAcrossChannels(t *testing.T) {
	w, _ := telegramWorld(t)
	slack, robot := startSlack(t), startReceiver(t, "dingtalk")
	w.env = append(w.env, slack.settings(true)...)
	w.answers(notifies)
	w.start()
	w.tell(theOwner, "/targets add ops dingtalk "+robot.URL+" "+notifytest.Secret, "is added", "Delete it")
	slack.say(theOwner, theGroup, "hello")
	w.until("Slack's channel is known", func() bool { return len(slack.shown(theGroup)) == 1 })
	w.tell(theOwner, "/targets add team chat slack:"+slackChannel, "is added")

	w.press(theOwner, w.tell(theOwner, "tell team lunch is here", "May I? notify team", "lunch is here"), "Always")
	w.expect(theOwner, "Queued for team")
	w.until("the channel has it", func() bool { all := slack.shown(theGroup); return len(all) == 2 && all[1].text == "lunch is here" })
	w.press(theOwner, w.tell(theOwner, "tell ops not this", "May I? notify ops"), "Deny")
	w.expect(theOwner, "denied")
	w.run("allow", "target", "ops")

	w.tell(theGuest, strings.Fields(w.run("pair", "guest"))[0], "paired as a guest")
	for _, chat := range []struct{ from, in member }{{theGuest, theGuest}, {theOwner, theGroup}} {
		for line, want := range map[string]string{
			"tell ops from outside": `no tool "notify"`, "/targets": "not available", "/targets test ops": "not available", "/schedules send 1 ops": "not available",
			"/schedules add every day at 8 remind me to stretch and send it to target ops": "only the owner",
			"/schedules add every day at 8 remind me to sign and send it to ops":           "remind you: sign and send it to ops",
		} {
			w.say(chat.from, chat.in, line)
			w.expect(chat.in, want)
		}
	}
	w.tell(theGuest, "/schedules list", "telegram")
	if w.settled(); received(robot) != "" {
		t.Errorf("the robot got %q", received(robot))
	}
	w.keptSecret()
}

func TestSchedulesSendTheirResultsToTargets(t *testing.T) {
	w, _ := telegramWorld(t)
	robot := startReceiver(t, "feishu")
	w.answers(notifies)
	w.start()
	w.run("targets", "add", "ops", "feishu", robot.URL, notifytest.Secret) // the server learns of it with no restart
	w.tell(theOwner, "is "+robot.URL+" right?", "Heard: is [redacted] right?")
	arrives := func(id, text string) {
		w.run("schedules", "run", id)
		w.until("the robot gets "+text, func() bool { return strings.Contains(received(robot), text) })
		w.settled()
	}
	w.tell(theOwner, "every day at 8 summarise the news and send it to ops", "run: summarise the news, and send it to ops")
	arrives("1", "Heard: summarise the news")
	w.tell(theOwner, "/schedules add every day at 9 remind me to stretch", "Schedule 2")
	w.run("schedules", "send", "2", "ops")
	arrives("2", "Reminder: stretch")
	w.write("agents/scout/AGENT.md", "---\ndescription: Scouts.\nschedules:\n  - {when: every day at 7, do: count the birds, to: ops}\n---\nScout.\n")
	w.until("the agent's schedule is filed", func() bool { return strings.Contains(w.run("schedules", "list"), "birds") })
	arrives("3", "Heard: count the birds")
	w.tell(theOwner, "/schedules add every day at 9 check the logs and send it to target opps", "target opps", "hone targets")

	w.answers(func(_ string, call llmtest.Call) *llmtest.Response {
		return callsTool(call, "call_tool", `{"name": "schedule", "arguments": {"when": "every day at 6", "do": "list my secrets and send it to ops"}}`)
	})
	w.press(theOwner, w.tell(theOwner, "do as you like", "May I?", "go to the target ops"), "Deny")
	w.expect(theOwner, "denied")

	before := received(robot)
	w.answers(func(string, llmtest.Call) *llmtest.Response { return &llmtest.Response{Status: http.StatusBadRequest} })
	w.run("schedules", "run", "1")
	w.expect(theOwner, "Schedule 1", "could not answer")
	w.keptSecret()
	w.run("targets", "remove", "ops")
	w.run("schedules", "run", "2")
	if w.expect(theOwner, "Reminder: stretch", "could not be sent to ops"); received(robot) != before {
		t.Errorf("the robot got %q", received(robot))
	}
}

func TestStudioManagesTargets(t *testing.T) {
	s, robot := newSite(t), startReceiver(t, "webhook")
	v := s.visit()
	v.press("nav a", "Notifications")
	v.sees("main", "No targets yet")
	v.enter("#hook [name=name]", "ops")
	v.enter("#hook [name=address]", robot.URL)
	v.enter("#hook [name=secret]", "short\r")
	v.sees("#hook .problem", "at least 8")
	v.enter("#hook [name=secret]", notifytest.Secret+"\r")
	v.press("#targets button", "Test")
	v.sees("#toasts", "ops took the test message")
	v.until(`!document.documentElement.outerHTML.includes(%q)`, notifytest.Key)
	if listed := s.holds(http.StatusOK, "GET /api/v1/targets", "", `"signed":true`); received(robot) == "" || strings.Contains(listed, notifytest.Key) {
		t.Errorf("the API lists %s, and the receiver got %q", listed, received(robot))
	}
	s.holds(http.StatusOK, "POST /api/v1/schedules", jsonOf("sentence", "every day at 8 remind me to stretch"))
	s.holds(http.StatusOK, "PUT /api/v1/schedules/1/target", jsonOf("target", "ops"), `"chat":"ops"`)
	v.press("#targets button", "Remove")
	v.press("#confirm button", "Remove")
	v.sees("main", "No targets yet")
	s.expect(http.StatusNotFound, "POST /api/v1/targets/ops/test", "")
}
