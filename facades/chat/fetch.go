package chat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"hone/core/tasks"
)

// How long a service has for a call, and to move a file.
const (
	CallTime = 30 * time.Second
	FileTime = 5 * time.Minute
)

// Request is a call to a service. With no Body it is a GET.
type Request struct {
	Address string
	Header  http.Header
	Body    []byte
	// Time is CallTime unless it is set, and Limit, the most that is read of the answer, 1 MiB.
	Time  time.Duration
	Limit int64
	// Stay takes a redirect for the answer.
	Stay bool
}

// Answer is a service's, of any status but 413.
type Answer struct {
	Code   int
	Header http.Header
	Body   []byte
	host   string
}

// Err names an answer that is not a success. It may be a proxy's, and may pass.
func (a Answer) Err() error {
	if a.Code == http.StatusOK {
		return nil
	}
	return fmt.Errorf("%s answered %d %s", a.host, a.Code, http.StatusText(a.Code))
}

// Do makes the call. Its errors leave out the address, which may be signed or hold a token.
func (r Request) Do(ctx context.Context, service string) (a Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Time, CallTime))
	defer cancel()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[r.Body == nil]
	request, err := http.NewRequestWithContext(ctx, method, r.Address, bytes.NewReader(r.Body))
	if err != nil {
		return a, tasks.Permanent(fmt.Errorf("an address of %s cannot be read", service))
	}
	maps.Copy(request.Header, r.Header)
	var client http.Client
	if r.Stay {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Do(request)
	if err != nil {
		return a, fmt.Errorf("cannot reach %s: %w", service, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusRequestEntityTooLarge { // whoever says so will say so again, and the chat would wait behind it
		return a, tasks.Permanent(errors.New("it is too large for " + service))
	}
	a = Answer{Code: response.StatusCode, Header: response.Header, host: request.URL.Host}
	a.Body, err = io.ReadAll(io.LimitReader(response.Body, cmp.Or(r.Limit, 1<<20)))
	return a, err
}

// Fetch downloads a file for a Carrier, and stops one byte past the messenger's limit.
func Fetch(ctx context.Context, m Messenger, address string, header http.Header) ([]byte, error) {
	answer, err := Request{Address: address, Header: header, Time: FileTime, Limit: m.Rules().MaxDownload + 1}.Do(ctx, "the file's server")
	return answer.Body, cmp.Or(err, answer.Err())
}
