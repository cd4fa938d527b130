package core

import (
	"context"
	"errors"
	"iter"
	"time"

	"hone/data"
	"hone/llm"
	"hone/reflection"
)

// learner returns the reflection model, ready for work of the given purpose.
func (a *AgentCore) learner(purpose string) reflection.Learner {
	models := a.Models()
	model := backgroundModel{core: a, model: models.Reflection, purpose: purpose}
	return reflection.Learner{Model: model, Window: models.Reflection.Window, Secrets: models.Secrets}
}

// backgroundModel logs its calls and, on a local server, gives way to the user's turns.
type backgroundModel struct {
	core    *AgentCore
	model   Model
	purpose string
	adjust  func(*llm.Request) // may be nil
}

func (b backgroundModel) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		if b.adjust != nil {
			b.adjust(&req)
		}
		reply, err := b.call(ctx, req)
		if err != nil {
			yield(llm.Chunk{}, err)
			return
		}
		chunks := []llm.Chunk{{Text: reply.Text}}
		for _, call := range reply.Calls {
			chunks = append(chunks, llm.Chunk{Call: &call})
		}
		for _, chunk := range append(chunks, llm.Chunk{Finish: &llm.Finish{Truncated: reply.Truncated}}) {
			if !yield(chunk, nil) {
				return
			}
		}
	}
}

// call starts again whenever a turn interrupts it. Each time it waits for a longer
// silence first, so that a busy chat does not waste a call in every pause.
func (b backgroundModel) call(ctx context.Context, req llm.Request) (llm.Reply, error) {
	for silence := time.Duration(0); ; silence = min(2*silence+time.Second, 30*time.Second) {
		callCtx, stop := context.WithCancel(ctx)
		if b.model.Local && b.core.Models().Chat.Local {
			b.core.awaitSilence(ctx, silence)
			go func() { b.core.awaitTurn(callCtx); stop() }()
		}
		reply, err := llm.Collect(callCtx, b.model, req, nil)
		interrupted := err != nil && callCtx.Err() != nil && ctx.Err() == nil
		stop()
		if logErr := b.log(reply.Attempts); logErr != nil || !interrupted {
			return reply, errors.Join(err, logErr)
		}
	}
}

func (b backgroundModel) log(attempts []llm.Attempt) error {
	var calls []data.Call
	for _, attempt := range attempts {
		if !errors.Is(attempt.Err, llm.ErrReasoning) {
			calls = append(calls, b.core.callOf(0, b.purpose, attempt))
		}
	}
	return b.core.logCalls(calls...)
}

// awaitSilence returns once no turn has been running, in any process, for some time.
func (a *AgentCore) awaitSilence(ctx context.Context, lasting time.Duration) {
	for since := time.Now(); ; {
		if a.DB.Home.Held(answeringFlag) {
			since = time.Now()
		} else if time.Since(since) >= lasting {
			return
		}
		if !pause(ctx) {
			return
		}
	}
}

func (a *AgentCore) awaitTurn(ctx context.Context) {
	for pause(ctx) {
		if a.DB.Home.Held(answeringFlag) {
			return
		}
	}
}

// pause waits for one poll, and reports whether ctx still lives.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(50 * time.Millisecond):
		return true
	}
}
