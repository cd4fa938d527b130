package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"hone/llm/realtime"
	"hone/llm/realtime/realtimetest"
)

//go:embed voice.js
var voiceProbe string

// measureVoice holds a call in Chromium, and times audio between the browser's worklets and a scripted
// provider. The samples carry the clock: the microphone's in a cycle of 500 ms, and the answer's in one of 30 s.
func measureVoice(ctx context.Context, b *bench) ([]row, error) {
	var (
		mu      sync.Mutex
		up      []time.Duration
		framing time.Duration
	)
	provider, err := realtimetest.Start(realtimetest.Script{
		Heard: slices.Repeat([]string{"Hello."}, 10*(warmUps+b.runs)),
		Listen: func(pcm []byte) {
			last := int64(binary.LittleEndian.Uint16(pcm[len(pcm)-2:]))
			mu.Lock()
			defer mu.Unlock()
			framing = realtime.Duration(len(pcm)) // which its first sample has waited for its last
			up = append(up, framing+time.Duration((time.Now().UnixMilli()-last)%500)*time.Millisecond)
		},
		Reply: func(realtimetest.Cue) realtimetest.Reply { // all at once, so that the lead takes no time
			stamp := binary.LittleEndian.AppendUint16(nil, uint16(time.Now().UnixMilli()%30_000+1))
			return realtimetest.Reply{Say: "Hi.", PCM: bytes.Repeat(stamp, realtime.Rate/4)}
		},
	})
	if err != nil {
		return nil, err
	}
	defer provider.Close()
	h, err := b.installHone(ctx)
	if err != nil {
		return nil, err
	}
	h.env = append(h.env, "HONE_API_KEY="+realtimetest.Key, "HONE_BASE_URL="+provider.URL+"/v1")
	if err := appendFile(h.path("config.yaml"), "voice_model: openai/scripted\nlearning:\n  enabled: false\n"); err != nil {
		return nil, err
	}
	running, err := h.serve(ctx)
	if err != nil {
		return nil, err
	}
	down, err := holdCall(ctx, running.url, h.token, warmUps+b.runs)
	if err != nil {
		return nil, err
	}
	mu.Lock()
	defer mu.Unlock()
	return slices.Concat(
		delayRows("voice.up", "Microphone to provider", up),
		[]row{newRow("voice.framing", "Of that, the frame", millis, framing.Seconds()*1000)},
		delayRows("voice.down", "Provider to loudspeaker", down[warmUps:]),
	), nil
}

func delayRows(id, name string, times []time.Duration) []row {
	high := slices.Sorted(slices.Values(times))[len(times)*95/100]
	return []row{newRow(id, name, millis, medianMillis(times)).atMost(20), newRow(id+"_p95", name+", 95th percentile", millis, high.Seconds()*1000)}
}

// holdCall returns how long the first sample of each of so many answers took to be played.
func holdCall(ctx context.Context, url, token string, answers int) (delays []time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(answers)*3*time.Second)
	defer cancel()
	ctx, kill := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("use-fake-device-for-media-stream", true), chromedp.Flag("use-fake-ui-for-media-stream", true))...)
	defer kill()
	ctx, leave := chromedp.NewContext(ctx)
	defer leave()
	if _, err := chromedp.Call(ctx, page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true}); err != nil { // for the probe's module
		return nil, fmt.Errorf("this group needs Chromium: %w", err)
	}
	err = chromedp.Do(ctx, chromedp.Navigate(url+"/ui/voice"), chromedp.SendKeys("[name=token]", token+"\r"), chromedp.WaitVisible("#pad:enabled"))
	if err == nil {
		_, err = chromedp.Run(ctx, chromedp.Evaluate[bool](voiceProbe))
	}
	if err == nil {
		err = chromedp.Do(ctx, chromedp.Click("#start"))
	}
	if err != nil {
		return nil, err
	}
	ages, err := chromedp.Run(ctx, chromedp.Evaluate[[]int64](fmt.Sprintf(`new Promise((done, fail) => setInterval(() => {
		if (!trouble.hidden) fail(new Error(trouble.innerText)); else if (ages.length >= %d) done(ages); }, 500))`, answers), chromedp.EvalAwaitPromise))
	for _, age := range ages {
		delays = append(delays, time.Duration(age)*time.Millisecond)
	}
	return delays, err
}
