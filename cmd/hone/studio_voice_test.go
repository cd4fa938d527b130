package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"

	"hone/llm"
	"hone/llm/llmtest"
	"hone/llm/realtime/realtimetest"
)

// voiceSite is a site whose voice model is a scripted server of one protocol.
func voiceSite(t *testing.T, protocol string, script realtimetest.Script, settings ...string) (*site, *realtimetest.Server) {
	s := idleSite(t)
	provider, err := realtimetest.Start(script)
	must(t, err)
	// The chain talks through the chat model, which does the tasks too. Its own requests are those with its tools.
	chat := httptest.NewServer(&httputil.ReverseProxy{ErrorHandler: func(http.ResponseWriter, *http.Request, error) {}, Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body)
		to, _ := url.Parse(map[bool]string{true: provider.URL, false: s.model.URL}[bytes.Contains(body, []byte(`"task_status"`))])
		r.SetURL(to)
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
	}})
	t.Cleanup(func() {
		s.stop()
		chat.Close()
		if provider.Close(); len(provider.Got().Refused) > 0 {
			t.Errorf("the provider refused: %q", provider.Got().Refused)
		}
	})
	s.write("config.yaml", fmt.Sprintf("model: chat/scripted\nproviders:\n  chat: {base_url: %s/v1}\n  openai: {base_url: %s/v1}\n  gemini: {base_url: %[2]s}\n", chat.URL, provider.URL)+map[string]string{
		"openai": "voice_model: openai/scripted", "gemini": "voice_model: gemini/scripted", "chain": "transcribe_model: openai/ear\nspeech_model: openai/mouth",
	}[protocol]+"\n"+strings.Join(settings, "\n"))
	s.write("secrets.yaml", fmt.Sprintf("api_keys: {chat: %s, openai: %[1]s, gemini: %[1]s}", realtimetest.Key))
	s.start("127.0.0.1:0")
	return s, provider
}

// caller is a visitor of the voice page whose microphone is a WAV file, which Chromium plays once each time that it is opened.
type caller struct {
	*visitor
	wav string
}

func (s *site) callIn() caller {
	if _, err := exec.LookPath("espeak-ng"); err != nil {
		s.t.Skip("espeak-ng is not installed, so there is nobody to speak")
	}
	c := caller{wav: filepath.Join(s.t.TempDir(), "microphone.wav")}
	c.visitor = s.visit(chromedp.Flag("use-fake-device-for-media-stream", true), chromedp.Flag("use-fake-ui-for-media-stream", true), chromedp.Flag("use-file-for-fake-audio-capture", c.wav+"%noloop"))
	c.goTo("/ui/voice")
	return c
}

func (v *visitor) runs(script string) {
	v.t.Helper()
	if _, err := chromedp.Run(v.ctx, chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise)); err != nil {
		v.t.Fatal(err)
	}
}

// start begins a call. The page gets one steady stream into which each opening of the microphone is
// played, so that the test, and not the machine's load, decides when the owner speaks. It notes what the socket carries.
func (c caller) start() {
	c.t.Helper()
	c.runs(`{
		const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
		navigator.mediaDevices.getUserMedia = async (wanted) => {
			const room = new AudioContext({ sampleRate: 24000 }), line = room.createMediaStreamDestination();
			let microphone;
			window.speak = async () => {
				microphone?.getTracks()[0].stop();
				room.createMediaStreamSource(microphone = await open(wanted)).connect(line);
				return true;
			};
			return line.stream;
		};
		window.played = window.connections = 0;
		window.WebSocket = class extends WebSocket {
			counting = this.addEventListener("message", ({ data }) => { connections += String(data).includes('"type":"connected"'); });
			send(data) { super.send(data); if (typeof data === "string") played = JSON.parse(data).position ?? played; }
		};
		true }`)
	c.press("#start", "")
	c.sees("#state", "Listening")
}

func (c caller) speak(words string) {
	c.t.Helper()
	if out, err := exec.Command("espeak-ng", "-m", "-w", c.wav, `<speak><break time="300ms"/>`+words+"</speak>").CombinedOutput(); err != nil {
		c.t.Fatalf("%v: %s", err, out)
	}
	c.runs("speak()")
}

// kept waits until the page's conversation holds a text. An answer is stored only once it has been played.
func (c caller) kept(text string) string {
	c.t.Helper()
	session, _ := chromedp.Run(c.ctx, chromedp.Evaluate[string](`document.querySelector("#voice").dataset.session`))
	var body []byte
	if eventually(func() bool {
		response := c.open("GET /api/v1/sessions/"+session, "")
		defer response.Body.Close()
		body, _ = io.ReadAll(response.Body)
		return bytes.Contains(body, []byte(text))
	}) != nil {
		c.t.Fatalf("the conversation never had %q: %s", text, body)
	}
	return string(body)
}

func calling(tool string, pairs ...any) realtimetest.Reply {
	return realtimetest.Reply{Calls: []llm.ToolCall{{Name: tool, Args: jsonOf(pairs...)}}}
}

func TestVoiceSpeakDelegateHearInterruptCancel(t *testing.T) {
	for _, protocol := range realtimetest.Protocols() {
		t.Run(protocol, func(t *testing.T) {
			said, started := []string{"When is the ferry?", "Write my report.", "Cancel that."}, make(chan string, 2)
			speech := "It is under way. " + strings.Repeat("Meanwhile let me tell you more. ", 30) + "Finally."
			s, provider := voiceSite(t, protocol, realtimetest.Script{Heard: said, Jitter: 300 * time.Millisecond, Seed: 1, Reply: func(cue realtimetest.Cue) realtimetest.Reply {
				switch task := regexp.MustCompile(`Task (\d+) is under way`).FindStringSubmatch(cue.Text); {
				case cue.Text == said[0] || cue.Text == said[1]:
					return calling("delegate", "task", "For the owner: "+cue.Text)
				case task != nil && len(started) == 0:
					started <- task[1]
					return realtimetest.Reply{Say: "I will look."}
				case task != nil:
					started <- task[1]
					return realtimetest.Reply{Say: speech, PCM: realtimetest.Tone(time.Minute), Hold: true}
				case strings.Contains(cue.Text, "At nine sharp."):
					return realtimetest.Reply{Say: "The ferry leaves at nine.", PCM: realtimetest.Tone(time.Second)}
				case cue.Text == said[2]:
					<-started
					return calling("cancel_task", "task", json.Number(<-started))
				}
				return realtimetest.Reply{Say: "So: " + cue.Text}
			}})
			s.says(llmtest.Response{Text: "At nine sharp."}, llmtest.Response{Text: "A draft", Hang: true})
			c := s.callIn()
			c.start()
			c.speak(said[0])
			c.sees(".bubble", said[0])
			c.sees(".job", "At nine sharp.")
			c.kept(`"answer":"The ferry leaves at nine."`)

			c.runs("window.before = played, true")
			c.speak(said[1])
			c.sees(".job[data-open]", said[1])
			c.sees(".spoken", "It is under way.")
			c.until(`played > before + 24000 && orb.dataset.state === "talking" && orb.style.getPropertyValue("--level") > 0.1`)
			c.speak(said[2])
			c.sees(".job .tag", "cancelled")
			if kept := c.kept("So: It is cancelled."); strings.Contains(kept, "Finally") || !regexp.MustCompile(`"request":"Write my report.","answer":"It[^"]*…"`).MatchString(kept) {
				t.Errorf("the interrupted answer is not cut to what was heard: %s", kept)
			}
			c.sees("#state", "Listening")
			c.until(`!document.body.innerText.includes("Finally")`)
			c.holds(200, "GET /api/v1/audit", "", `"tool":"cancel_task"`, `"tool":"delegate"`)

			got := provider.Got()
			heard, _ := strconv.Atoi(strings.Join(got.Cuts, " "))
			told := map[string]string{"gemini": fmt.Sprint(got.Cuts), "chain": fmt.Sprint(got.Setups[len(got.Setups)-1].History)}[protocol]
			if protocol == "openai" && (heard < 1000 || heard >= 60_000) || protocol != "openai" && (!strings.Contains(told, "It is") || strings.Contains(told, "Finally")) {
				t.Errorf("the provider was not told how much was heard: %q %s", got.Cuts, told)
			}
			if c.press("#end", ""); eventually(func() bool { return provider.Open() == 0 }) != nil {
				t.Error("the provider's session outlives the call")
			}
		})
	}
}

func TestVoicePageApprovesOnScreenKeepsWhatIsTypedMutesAndResumes(t *testing.T) {
	editing, edit := make(chan bool, 1), make(chan bool)
	s, provider := voiceSite(t, "openai", realtimetest.Script{Heard: []string{"Add eggs."}, Reply: func(cue realtimetest.Cue) realtimetest.Reply {
		if cue.Text == "Add eggs." {
			editing <- true
			<-edit
			return calling("scratchpad", "action", "append", "text", "- <b>eggs</b>")
		}
		return realtimetest.Reply{Say: "<i>Noted</i> " + strings.Fields(cue.Text)[len(strings.Fields(cue.Text))-1]}
	}})
	c := s.callIn()
	c.enter("#pad", "- milk")
	c.awaits("GET /api/v1/scratchpad", "- milk")
	c.start()
	c.enter("#message", "half a thou")
	c.speak("Add eggs.")
	c.sees(".bubble", "Add eggs.")
	<-editing
	c.focus("#pad", "")
	c.runs(`document.activeElement.setRangeText(" and hon", 6, 6, "end"), true`) // typed, and not yet saved
	close(edit)
	c.until(`pad.value.includes("eggs")`)
	c.do(chromedp.KeyEvent("ey"))
	c.awaits("GET /api/v1/scratchpad", `- milk and honey\n- \u003cb\u003eeggs`)
	c.until(`message.value === "half a thou"`)
	c.sees(".spoken", "<i>Noted</i> done.")
	c.kept("done.")

	s.says(s.needsConsent(), llmtest.Response{Text: "Posted."})
	c.until(`(pad.focus(), pad.setSelectionRange(2, 6), true)`)
	c.press("#pad-send button", "selection")
	c.sees(".job", "needs approval")
	c.sees("#state", "Waiting for your approval")
	c.kept("screen.")
	c.press(".job .question button", "Allow once")
	c.until(`document.querySelector(".job > p").innerText === "milk" && document.querySelector(".job .result")`)
	c.kept("```")

	c.press("#mute", "")
	c.sees("#state", "Muted")
	c.enter("#message", "Say muted\r")
	c.kept("e muted")
	before := len(provider.Got().Audio)
	c.enter("#message", "Say again\r")
	if c.kept("e again"); len(provider.Got().Audio) != before {
		t.Error("sound was sent while muted")
	}
	if c.press("#mute", ""); eventually(func() bool { return len(provider.Got().Audio) > before }) != nil {
		t.Fatal("an open microphone sends nothing, not even its silence")
	}

	resumed := func(connections int) {
		t.Helper()
		if eventually(func() bool {
			setups := provider.Got().Setups
			return len(setups) == connections && strings.Contains(fmt.Sprint(setups[connections-1].History), "Say again")
		}) != nil {
			t.Fatalf("the provider has had %+v", provider.Got().Setups)
		}
		c.until(`connections === %d && state.innerText === "Listening"`, connections)
		c.enter("#message", fmt.Sprintf("Say number%d\r", connections))
		c.kept(fmt.Sprint("e number", connections))
	}
	provider.Drop()
	resumed(2)
	s.stop()
	c.sees("#state", "Reconnecting")
	s.start(strings.TrimPrefix(s.url, "http://"))
	resumed(3)
	c.enter("#message", "(Aside) goodbye\r")
	c.kept("e goodbye")
	c.do(chromedp.Reload()) // in mid-call, as when the tab is closed
	if eventually(func() bool { return provider.Open() == 0 }) != nil {
		t.Error("the provider's session outlives the page")
	}
	c.runs(`lines.style.maxHeight = "3rem", true`)
	c.until(`lines.scrollTop > 0 && lines.scrollHeight - lines.scrollTop - lines.clientHeight < 2`)
	c.sees(".bubble", "(Aside) goodbye")
	c.until(`!lines.innerText.includes("Hone reports")`)
	c.sees(".bubble", "Add eggs.")
	c.until(`pad.value.startsWith("- milk and honey")`)
}

func TestVoicePageWithoutAModelStillHasItsScratchpad(t *testing.T) {
	s := newSite(t)
	v := s.visit()
	v.goTo("/ui/voice")
	v.sees("#trouble", "No voice model is set up")
	v.until(`start.disabled`)
	for preference, moves := range map[string]bool{"no-preference": true, "reduce": false} {
		if _, err := chromedp.Call(v.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: preference}}}); err != nil {
			t.Fatal(err)
		}
		v.until(`orb.getAnimations({ subtree: true }).length > 0 === %t`, moves)
	}
	for _, name := range []string{"voice_audio.js", "voice_merge.js"} {
		script, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		v.runs(string(script))
	}

	s.holds(204, "POST /api/v1/files/content?path=plan.md", "\uFEFF# Old\r\n")
	v.enter("#pad", "# New")
	v.press("[data-toggle=pad-file]", "")
	v.enter("#pad-file input", "plan.md\r")
	v.press("#confirm button", "Cancel")
	s.holds(200, "GET /api/v1/files/content?path=plan.md", "", "# Old")
	v.press("#pad-file button", "Load")
	v.press("#confirm button", "Replace")
	v.until(`pad.value === "# Old\n"`)
	v.enter("#pad", "# Newer")
	v.press("#pad-file button", "Save")
	v.press("#confirm button", "Replace")
	s.awaits("GET /api/v1/files/content?path=plan.md", "# Newer")
	v.enter("#pad-file input", "../config.yaml\r")
	v.sees("#pad-file .problem", "not a path within the workspace")
	v.press("#preview", "")
	v.sees("#shown h1", "Newer")
}

func TestVoicePageSaysWhyItCannotListen(t *testing.T) {
	s, _ := voiceSite(t, "openai", realtimetest.Script{})
	s.stop()
	s.write("secrets.yaml", "api_keys: {chat: a-wrong-key, openai: a-wrong-key}")
	s.start("127.0.0.1:0")
	v := s.visit(chromedp.Flag("use-fake-device-for-media-stream", true), chromedp.Flag("use-fake-ui-for-media-stream", true))
	for _, fault := range [][2]string{
		{"0", "refused access"},
		{`navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", "NotFoundError"))`, "No microphone was found"},
		{`navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", "NotAllowedError"))`, "microphone is blocked"},
		{`Object.defineProperty(window, "isSecureContext", { value: false })`, "only over HTTPS"},
	} {
		v.goTo("/ui/voice")
		v.runs(fault[0] + ", true")
		v.press("#start", "")
		v.sees("#trouble", fault[1])
		v.until(`state.innerText === "Idle" && !document.body.innerText.includes("a-wrong-key")`)
	}
}

// voiceSocket begins a call without a browser. It is cut after a minute, which only ends a test that has failed.
func (s *site) voiceSocket(session string) *websocket.Conn {
	conn, _, err := websocket.Dial(s.t.Context(), s.url+"/api/v1/voice?session="+session, &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + siteToken}}}) //nolint:bodyclose // the library does
	must(s.t, err)
	watchdog := time.AfterFunc(time.Minute, func() { _ = conn.CloseNow() })
	s.t.Cleanup(func() { watchdog.Stop() })
	return conn
}

func TestVoiceSocketHasLimitsAndCostsNothingUnused(t *testing.T) {
	s, provider := voiceSite(t, "openai", realtimetest.Script{})
	s.holds(200, "GET /ui/voice", "")
	s.expect(400, "GET /api/v1/voice", "", "Upgrade", "websocket", "Connection", "upgrade")
	if len(provider.Got().Setups) > 0 {
		t.Error("the provider was dialled with no call")
	}
	for want, messages := range map[string][]string{
		"whole samples":    {"odd"},
		"must be one of":   {`{"type": "approval"}`},
		"4000 characters":  {jsonOf("type", "message", "text", strings.Repeat("x", 4001))},
		"more than anyone": slices.Repeat([]string{string(make([]byte, 32<<10))}, 1000),
		"MessageTooBig":    {string(make([]byte, 33<<10))},
	} {
		conn, err := s.voiceSocket("limits"), error(nil)
		go func() {
			for _, m := range messages {
				_ = conn.Write(t.Context(), map[bool]websocket.MessageType{true: websocket.MessageText, false: websocket.MessageBinary}[m[0] == '{'], []byte(m))
			}
		}()
		var got, message []byte
		for ; err == nil; _, message, err = conn.Read(t.Context()) {
			got = append(got, message...)
		}
		if !strings.Contains(string(got)+err.Error(), want) {
			t.Errorf("want %q, got %s %v", want, got, err)
		}
	}
}

func TestVoiceChainIsStoppedByWhatTranscriptionCosts(t *testing.T) {
	s, _ := voiceSite(t, "chain", realtimetest.Script{Heard: []string{"Hello there."}, Reply: func(realtimetest.Cue) realtimetest.Reply { return realtimetest.Reply{Say: "Hi."} }},
		"daily_cap: 1", "prices: {openai/ear: {input: 1000000, output: 0}}")
	conn, err := s.voiceSocket("costly"), error(nil)
	var got, message []byte
	for ; err == nil; _, message, err = conn.Read(t.Context()) {
		if got = append(got, message...); bytes.Contains(message, []byte(`"connected"`)) {
			for piece := range slices.Chunk(append(realtimetest.Tone(300*time.Millisecond), realtimetest.Silence(time.Second)...), 4800) {
				must(t, conn.Write(t.Context(), websocket.MessageBinary, piece))
			}
		}
	}
	if !bytes.Contains(got, []byte("openai/ear is paused")) {
		t.Errorf("the call ended with %v", err)
	}
	s.holds(200, "GET /api/v1/sessions/costly", "", "Hello there.")
	s.holds(200, "GET /ui/voice", "", "ear is paused")
}
