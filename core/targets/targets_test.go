package targets

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"hone/data"
)

func TestAFileThatWouldSendWronglyIsRefusedWithoutQuotingIt(t *testing.T) {
	const ops = `{"name": "ops", "kind": "webhook", "address": "https://example.com/hook"`
	for text, want := range map[string]string{
		ops + `, "secret": "whsec_hushhush"}`: "<nil>",
		ops + `, "secert": "hushhush"}`:       "a key other than",
		ops + `, "secret": "hush-hush"}`:      "target 1: a webhook's secret is in Base64",
		ops + `, "secret": "whsec_hush!"}`:    "target 1: a webhook's secret is in Base64",
		ops + ",\n}":                          ":2: this is not JSON",
		ops + `},` + ops + `}`:                "target 2: target 1 has the same name",
	} {
		home := data.Home(t.TempDir())
		if err := os.WriteFile(home.Path(File), []byte("["+text+"]"), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(home); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
