package files

import (
	"context"
	"errors"
	"path/filepath"

	"hone/core/tools"
)

type sendArgs struct {
	Path string `json:"path"`
}

// SendTool returns the tool that encloses a file with the answer. The answer goes only to
// the owner, so to the gate it is a read.
func SendTool() tools.Tool {
	return tools.New("send_file", "Send a file to the user, as an attachment to your answer.", tools.Reads, prepareSend,
		"send me the file", "send it to me as a file", "attach the document", "send me the PDF", "let me download it")
}

func prepareSend(env tools.Env, args sendArgs) (tools.Call, error) {
	t, err := find(env, args.Path, tools.Readable)
	if err != nil {
		return tools.Call{}, err
	}
	action := tools.Action{Effect: tools.Reads, Summary: "send " + t.label(), Detail: t.Path}
	return t.call(action, func(_ context.Context, t target) (tools.Result, error) {
		raw, err := t.read()
		if err != nil {
			return tools.Result{}, err
		}
		if len(raw) == 0 {
			return tools.Result{}, errors.New("the file is empty")
		}
		file := &tools.File{Name: filepath.Base(t.Path), Path: t.Path, Data: raw}
		return tools.Result{Text: t.name + " will go with your answer.", File: file, Own: true}, nil
	}), nil
}
