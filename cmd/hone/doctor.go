package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hone/cmd/hone/setup"
	"hone/core"
	"hone/core/tasks"
	"hone/core/tools/shell"
	"hone/data/wording"
	"hone/facades/cli"
	"hone/facades/command"
	"hone/memory"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Name what is wrong, and the fix", Args: cobra.NoArgs}
	cli.JSONFlag(cmd)
	repair := cmd.Flags().Bool("repair", false, "rebuild the indexes, and replace a damaged database with all that can be read of it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := a.load(); err != nil {
			return err
		}
		findings, failed := a.examine(cmd.Context(), *repair), 0
		var lines []string
		for i, f := range findings {
			findings[i].Detail = a.redact(f.Detail)
			mark := "ok  "
			if !f.OK {
				mark, failed = "FAIL", failed+1
			}
			lines = append(lines, fmt.Sprintf("%s  %s: %s", mark, f.Name, findings[i].Detail))
			if f.Fix != "" {
				lines = append(lines, "      "+f.Fix)
			}
		}
		err := a.cli.Show(cmd, command.Reply{Data: findings, Blocks: []command.Block{{Text: strings.Join(lines, "\n")}}})
		if failed > 0 {
			return fmt.Errorf("%d of %d checks failed", failed, len(findings))
		}
		return err
	}
	return cmd
}

// finding reports an error, which names its own fix, or else that all is well.
func finding(name, well string, err error) setup.Finding {
	if err != nil {
		return setup.Finding{Name: name, Detail: err.Error()}
	}
	return setup.Finding{Name: name, OK: true, Detail: well}
}

func faults(name string, problems []error) (findings []setup.Finding) {
	for _, problem := range problems {
		findings = append(findings, finding(name, "", problem))
	}
	return findings
}

func (a *app) examine(ctx context.Context, repair bool) []setup.Finding {
	findings, readable := a.examineDatabase(ctx, repair)
	findings = slices.Insert(findings, 0, finding("configuration", "valid", a.configErr))
	if agent, err := a.open(); err == nil && readable {
		findings = append(findings, examineHistory(agent)...)
		findings = append(findings, examineFolder(ctx, agent)...)
		findings = append(findings, examineQueue(agent)...)
		findings = append(findings, a.examineChannels(ctx, agent)...)
	}
	if a.configErr == nil {
		findings = append(findings, a.setup(io.Discard).Check(ctx)...)
		findings = append(findings, a.examineVoice(ctx)...)
	}
	return findings
}

func examineFolder(ctx context.Context, agent *core.AgentCore) []setup.Finding {
	list, problems, err := agent.ListSkills(ctx)
	findings := []setup.Finding{finding("skills", fmt.Sprintf("%d in use", len(list)), err)}
	findings = append(findings, faults("skills", problems)...)
	usable, problems := agent.ListAgents(ctx)
	findings = append(findings, finding("agents", fmt.Sprintf("%d in use", len(usable)), nil))
	findings = append(findings, faults("agents", problems)...)
	all, problems := agent.AllTools(ctx)
	_, sandbox := shell.Sandbox()
	findings = append(findings, finding("tools", fmt.Sprintf("%d on offer", len(all)), nil), finding("shell", sandbox, nil))
	findings = append(findings, faults("tools", problems)...)
	facts := 0
	for _, file := range memory.Files() {
		found, err := agent.Memory.Facts(file)
		if facts += len(found); err != nil {
			findings = append(findings, finding("memory", "", err))
		}
	}
	findings = append(findings, finding("memory", wording.Count(facts, "fact"), nil))
	_ = agent.Memory.Refresh() // so that no turn waits for it; its problems are named above
	return findings
}

func examineQueue(agent *core.AgentCore) (findings []setup.Finding) {
	waiting, err := tasks.List(agent.DB.Store)
	learning := 0
	for _, task := range waiting {
		if task.Priority == tasks.Background {
			learning++
		}
		// A reply that has given up is past mending: its chat may have blocked the bot.
		if task.Error != "" && task.Priority != tasks.Background && !task.GaveUp() {
			findings = append(findings, finding("queue", "", fmt.Errorf("a %s task is failing: %s. Once that is fixed, run `hone tasks retry %d`", task.Kind, task.Error, task.ID)))
		} else if task.Error != "" && task.Priority == tasks.Background {
			err = fmt.Errorf("a %s task failed: %s. Once that is fixed, run `hone reflect`", task.Kind, task.Error)
		}
	}
	return append(findings, finding("learning", wording.Count(learning, "task")+" waiting", err))
}
