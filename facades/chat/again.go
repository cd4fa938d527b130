package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"hone/core"
)

// delivering is the key of the delivery in the context that Send and Upload get.
type delivering struct{}

// Attempted names what Send or Upload is sending. The name is the same at every
// attempt, so that a service can drop a repeat. A preview has none.
func Attempted(ctx context.Context) string {
	d, queued := ctx.Value(delivering{}).(*delivery)
	if !queued {
		return ""
	}
	return fmt.Sprint(d.ID, " ", d.Sent)
}

// Again returns a message that repeats just what Send or Upload is sending, for
// a service that accepts a message and says later that it has failed.
func Again(ctx context.Context) (out core.Outbound, queued bool) {
	d, queued := ctx.Value(delivering{}).(*delivery)
	if !queued {
		return out, false
	}
	n, out := d.note, d.Outbound
	n.Only = cmp.Or(n.Only, d.Sent+1)
	out.Extra, _ = json.Marshal(n) // it holds nothing that JSON cannot
	return out, true
}
