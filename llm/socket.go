package llm

import (
	"context"
	"net/http"
	"net/url"

	"github.com/coder/websocket"
)

// Dial opens a WebSocket at path under the base URL, with the key and the errors of Post.
func (e Endpoint) Dial(ctx context.Context, path string, query url.Values) (*websocket.Conn, error) {
	req, err := e.newRequest(ctx, http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = query.Encode()
	conn, resp, err := websocket.Dial(ctx, req.URL.String(), &websocket.DialOptions{ //nolint:bodyclose // the library does
		HTTPClient: &http.Client{CheckRedirect: stayAtOrigin}, HTTPHeader: req.Header,
	})
	switch {
	case err == nil:
		return conn, nil
	case resp == nil:
		return nil, e.transportError(ctx, err)
	case resp.StatusCode < http.StatusMultipleChoices:
		failure := e.Fail(BadRequest, "the address is not a WebSocket")
		failure.Advice = adviceBaseURL
		return nil, failure
	}
	return nil, e.statusError(resp)
}
