package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"hone/cmd/hone/demo"
	"hone/core"
	"hone/facades/cli/term"
	"hone/facades/command"
	"hone/llm/llmtest"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Walk through the learning loop offline, on a scripted model, in a temporary folder", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := os.MkdirTemp("", "hone-demo-")
			if err != nil {
				return err
			}
			return errors.Join(playDemo(cmd.Context(), folder, a.cli.Out, a.getenv), os.RemoveAll(folder))
		},
	}
}

func playDemo(ctx context.Context, folder string, screen io.Writer, getenv func(string) string) error {
	out := term.New(screen, getenv)
	server, err := llmtest.Start(demo.Script)
	if err != nil {
		return err
	}
	defer server.Close()
	env := map[string]string{"HONE_HOME": folder, "HONE_MODEL": "ollama/" + llmtest.DefaultModel, "HONE_BASE_URL": server.URL}
	agent, err := (&app{getenv: func(name string) string { return env[name] }}).open()
	if err != nil {
		return err
	}
	show := func(kind command.BlockKind, text string) { out.Print(command.Block{Kind: kind, Text: text}) }
	show(command.Hint, "This demo runs offline on a SCRIPTED model: its answers are canned. Routing, thresholds,\nproposals, versions and memory are the real thing. Your own data is not touched.")
	chat := &command.Chat{Agent: agent, Facade: "demo", Place: command.InChat}
	for _, step := range demo.Story() {
		fmt.Fprintln(screen)
		if step.Narration != "" {
			show(command.Hint, "# "+step.Narration)
		}
		show(command.Title, "> "+step.Line)
		reply, err := chat.Send(ctx, step.Line, func(e core.Event) {
			if e.Kind == core.Answered {
				show(command.Markdown, e.Answer.Text)
				show(command.Hint, term.Footer(e.Answer))
			}
		})
		workErr := agent.Work(ctx, func(core.Event) {})
		news, newsErr := chat.News(ctx)
		if err := errors.Join(err, workErr, newsErr); err != nil {
			return errors.Join(err, agent.DB.Close())
		}
		out.Print(append(reply.Blocks, news.Blocks...)...)
	}
	var files []string
	for _, pattern := range []string{"skills/thank-you-note/*.md", "skills/thank-you-note/*/*.md", "memory/*.md", "memory/*/*.md"} {
		found, _ := fs.Glob(os.DirFS(folder), pattern) // fails only on a bad pattern
		files = append(files, found...)
	}
	fmt.Fprintln(screen)
	show(command.Hint, "# All that it learned is Markdown:")
	show(command.Plain, strings.Join(files, "\n"))
	show(command.Hint, "For a real model: hone init, or in a clone make run")
	return errors.Join(out.Err(), agent.DB.Close())
}
