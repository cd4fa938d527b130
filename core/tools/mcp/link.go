package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"hone/data"
)

const (
	// handshake is the last version of the protocol that opens with `initialize`.
	handshake = "2025-11-25"
	// codeRejected is the SDK's own code for a request that its transport could not deliver.
	codeRejected = -32005
	maxTools     = 2000
	pingTimeout  = 5 * time.Second
)

// link is one connection to a server, from its start to its end.
type link struct {
	entry   Entry
	process *process // one of these two is set
	remote  *remote

	session atomic.Pointer[sdk.ClientSession]
	ended   chan struct{}
	calls   atomic.Int32 // in flight
	doubted atomic.Bool  // a call was given up, so the server may hang
	closing sync.Once
}

func newLink(e Entry) (l *link, err error) {
	l = &link{entry: e, ended: make(chan struct{})}
	if e.URL != "" {
		l.remote = newRemote(e)
	} else {
		l.process, err = startProcess(e)
	}
	return l, err
}

// promptly returns when ctx ends, even if the SDK is stuck writing to a server that does not read.
func promptly[T any](ctx context.Context, work func() (T, error)) (zero T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// open greets the server. An empty version is the newest.
func (l *link) open(ctx context.Context, version string, toolsChanged func()) error {
	client := sdk.NewClient(&sdk.Implementation{Name: "hone", Version: "1"}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{}, // no roots, sampling or questions to the owner
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { toolsChanged() },
	})
	var transport sdk.Transport
	if l.process != nil {
		transport = l.process.transport()
	} else {
		transport = l.remote.transport()
	}
	_, err := promptly(ctx, func() (*sdk.ClientSession, error) {
		session, err := client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
		if err != nil {
			return nil, err
		}
		l.session.Store(session)
		go func() {
			_ = session.Wait() // the call that it broke reports why
			l.close()
		}()
		if l.over() { // given up meanwhile
			return nil, errors.Join(sdk.ErrConnectionClosed, session.Close())
		}
		return session, nil
	})
	return err
}

// close returns when nothing of the server is left.
func (l *link) close() {
	l.closing.Do(func() {
		close(l.ended)
		if l.process != nil {
			l.process.stop() // which ends the session too
			return
		}
		defer l.remote.stop()
		if session := l.session.Load(); session != nil {
			ctx, cancel := context.WithTimeout(context.Background(), grace)
			defer cancel()
			_, _ = promptly(ctx, func() (any, error) { return nil, session.Close() }) // a courtesy to the server
		}
	})
}

func (l *link) over() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

// usable finds out before a call whether the server is still there, as
// afterwards nobody could tell whether the call had run.
func (l *link) usable(ctx context.Context) bool {
	if l.over() {
		return false
	}
	session := l.session.Load()
	mayBeGone := session.ID() != "" || l.doubted.Load() // a restarted HTTP server has forgotten the session
	if !mayBeGone || l.calls.Load() > 0 || session.InitializeResult().ProtocolVersion > handshake {
		return true // a busy server may be slow to answer, and later versions have no ping
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := promptly(ctx, func() (any, error) { return nil, session.Ping(ctx, nil) })
	if answer := refusal(err); err != nil && (answer == nil || answer.Code != jsonrpc.CodeMethodNotFound) {
		return false
	}
	l.doubted.Store(false)
	return true
}

// list returns every page of the server's tools.
func (l *link) list(ctx context.Context) ([]listed, error) {
	session := l.session.Load()
	return promptly(ctx, func() ([]listed, error) {
		list, seen := []listed{}, map[string]bool{"": true}
		for tool, err := range session.Tools(ctx, nil) {
			if answer := refusal(err); answer != nil && answer.Code == jsonrpc.CodeMethodNotFound {
				break // it offers only prompts or resources
			}
			if err != nil {
				return nil, err
			}
			if tool == nil || seen[tool.Name] {
				continue
			}
			seen[tool.Name] = true
			if len(list) == maxTools {
				return nil, fmt.Errorf("it has more than %d tools", maxTools)
			}
			schema, err := json.Marshal(tool.InputSchema)
			if err != nil || schema[0] != '{' {
				schema = []byte(`{"type":"object"}`)
			}
			list = append(list, listed{tool.Name, cmp.Or(tool.Description, tool.Title), schema})
		}
		return list, nil
	})
}

func (l *link) call(ctx context.Context, tool string, args json.RawMessage) (*sdk.CallToolResult, error) {
	l.calls.Add(1)
	defer l.calls.Add(-1)
	result, err := promptly(ctx, func() (*sdk.CallToolResult, error) {
		return l.session.Load().CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
	})
	if err != nil && refusal(err) == nil {
		l.doubted.Store(true)
	}
	return result, err
}

// refusal returns the error that the server itself answered with, if it did.
func refusal(err error) *jsonrpc.Error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code != codeRejected {
		return answer
	}
	return nil
}

// explain words a failure for the owner, without secrets. It stops a process, to learn how that ended.
func (l *link) explain(err error) string {
	secrets := l.entry.secrets()
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the address, which may hold a key
	}
	reason := secrets.Redact(err.Error())
	if errors.Is(err, context.DeadlineExceeded) {
		reason = "it gave no answer in time"
	} else if strings.Contains(reason, "body too large") || strings.Contains(reason, "SSE event exceeded") { // the SDK keeps only the words
		reason = "it sent a message " + data.TooLarge(maxMessage).Error()
	}
	if l.remote != nil {
		return reason + l.remote.advice()
	}
	l.close()
	hungUp := []error{io.EOF, io.ErrClosedPipe, os.ErrClosed, syscall.EPIPE, sdk.ErrConnectionClosed}
	if slices.ContainsFunc(hungUp, func(target error) bool { return errors.Is(err, target) }) {
		reason = "it ended (" + l.process.cmd.ProcessState.String() + ")"
	}
	if log := l.process.log.last(secrets); log != "" {
		reason += ", having written:\n" + log
	}
	return reason
}
