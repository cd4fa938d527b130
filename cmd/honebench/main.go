// Command honebench measures Hone, and a peer beside it, by driving the real
// binaries as users call them. Of Hone's packages it imports only the scripted
// models and the fake Bot API. A group of measures is one file and one line in groups.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// group is a set of measures that share their set-up.
type group struct {
	name    string
	measure func(context.Context, *bench) ([]row, error)
}

func groups() []group {
	return []group{
		{"oneshot", measureOneShot},
		{"skills", measureSkills},
		{"server", measureServer},
		{"growth", measureGrowth},
		{"crowd", measureCrowd},
		{"interfaces", measureInterfaces},
		{"soak", measureSoak},
		{"firsttoken", measureFirstToken},
		{"calls", measureCalls},
		{"fsync", measureFsync},
		{"recall", measureRecall},
		{"years", measureYears},
		{"import", measureImport},
		{"telegram", measureTelegram},
		{"voice", measureVoice},
		{"faults", measureFaults},
		{"routing", measureRouting},
		{"repeats", measureRepeats},
		{"learning", measureLearning},
		{"replay", measureReplay},
		{"facts", measureFacts},
	}
}

type options struct {
	hone, picoclaw  string // binaries; picoclaw may be empty
	nanobot, hermes string // further peers, or empty
	json            string
	groups          []group
	runs            int
	scale           float64
	kills           int
	seed            uint64

	clinc           string // the path of the CLINC150 data set
	locomo          string // that of LoCoMo
	draws, rounds   int
	model, modelURL string // a real chat model, on an OpenAI-compatible server
	embed, embedURL string // a real embedding model, likewise
	out             string // a folder for transcripts and plots

	conditions, half      string // the parts of learning and replay to run; empty for all
	replyCap, modelWindow int    // in tokens
	modelTools            bool
}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit code: 0 for success, 1 for failure, 2 for wrong usage.
// A missed target is a result, and not a failure.
func run(args []string, out, log io.Writer) int {
	opts, err := parse(args, log)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	results, err := measure(ctx, opts, log)
	if err == nil {
		err = errors.Join(results.print(out), results.save(opts.json))
	}
	if err != nil {
		fmt.Fprintln(log, "honebench:", err)
		return 1
	}
	return 0
}

// parse reads the command line, and reports to log what is wrong with it.
func parse(args []string, log io.Writer) (options, error) {
	var opts options
	flags := flag.NewFlagSet("honebench", flag.ContinueOnError)
	flags.SetOutput(log)
	flags.StringVar(&opts.hone, "hone", "bin/hone", "the Hone `binary`")
	flags.StringVar(&opts.picoclaw, "picoclaw", "", "a PicoClaw `binary` to measure beside it")
	flags.StringVar(&opts.nanobot, "nanobot", "", "a nanobot `executable`, for oneshot, skills and server")
	flags.StringVar(&opts.hermes, "hermes", "", "a Hermes Agent `executable`, likewise")
	flags.StringVar(&opts.json, "json", "", "also write the results to this `file`")
	flags.IntVar(&opts.runs, "runs", 30, "samples for each time")
	flags.Float64Var(&opts.scale, "scale", 1, "multiplies the 1,000 skills, 10,000 facts and 100,000 messages")
	flags.IntVar(&opts.kills, "kills", 200, "how often the fault run kills the server")
	flags.Uint64Var(&opts.seed, "seed", 1, "the seed of the fault run")
	flags.StringVar(&opts.clinc, "clinc", "", "CLINC150's data_full.json `file`, for routing and repeats")
	flags.StringVar(&opts.locomo, "locomo", "", "LoCoMo's JSON `file`, or a folder of its conversations, for recall")
	flags.IntVar(&opts.draws, "draws", 10, "random draws for routing and repeats")
	flags.IntVar(&opts.rounds, "rounds", 8, "rounds of the learning curve")
	flags.StringVar(&opts.model, "model", "", "the `id` of a real chat model, for learning and replay")
	flags.StringVar(&opts.modelURL, "model-url", "", "its OpenAI-compatible base `URL`")
	flags.StringVar(&opts.embed, "embed", "", "the `id` of a real embedding model, to measure with and without it")
	flags.StringVar(&opts.embedURL, "embed-url", "", "its OpenAI-compatible base `URL`")
	flags.StringVar(&opts.out, "out", "", "a `folder` for transcripts and plots")
	flags.StringVar(&opts.conditions, "conditions", "", "the `conditions` of learning to run, of "+strings.Join(learningConditions(), ",")+"; finished ones in -out are reused")
	flags.Func("half", "run only this `half` of the cases of learning and replay: tuning or held-out", func(half string) error {
		if opts.half = half; half != tuningHalf && half != heldOutHalf {
			return errors.New("choose tuning or held-out")
		}
		return nil
	})
	flags.IntVar(&opts.replyCap, "reply-cap", 60, "the most `tokens` in a chat reply of the real model")
	flags.IntVar(&opts.modelWindow, "model-window", 4096, "the real model's context window, in `tokens`")
	flags.BoolVar(&opts.modelTools, "model-tools", false, "the real model takes tools")
	only := flags.String("only", "oneshot,skills,server,growth,crowd,interfaces,soak,calls,fsync", "the `groups` to run, of "+groupNames())
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	err := opts.resolve(*only)
	if flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q; see -help", flags.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(log, "honebench:", err)
	}
	return opts, err
}

func (o *options) resolve(only string) (err error) {
	if o.runs < 1 || o.kills < 1 || !(o.scale >= 0.001 && o.scale <= 100) {
		return errors.New("-runs and -kills must be at least 1, and -scale between 0.001 and 100")
	}
	all := groups()
	for name := range strings.SplitSeq(only, ",") {
		i := slices.IndexFunc(all, func(g group) bool { return g.name == strings.TrimSpace(name) })
		if i < 0 {
			return fmt.Errorf("there is no group %q; choose from %s", name, groupNames())
		}
		o.groups = append(o.groups, all[i])
	}
	o.hone, err = findBinary("-hone", o.hone)
	for name, path := range map[string]*string{"-picoclaw": &o.picoclaw, "-nanobot": &o.nanobot, "-hermes": &o.hermes} {
		if err == nil && *path != "" {
			*path, err = findBinary(name, *path)
		}
	}
	return err
}

// findBinary makes a path absolute, as each product runs in a folder of its own.
func findBinary(flagName, path string) (string, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return "", fmt.Errorf("there is no binary at %q; give its path with %s", path, flagName)
	}
	return filepath.Abs(path)
}

func groupNames() string {
	var names []string
	for _, g := range groups() {
		names = append(names, g.name)
	}
	return strings.Join(names, ",")
}

func measure(ctx context.Context, opts options, log io.Writer) (report, error) {
	results := newReport(opts)
	for _, g := range opts.groups {
		fmt.Fprintf(log, "measuring %s…\n", g.name)
		dir, err := os.MkdirTemp("", "honebench-")
		if err != nil {
			return results, err
		}
		b := &bench{options: opts, dir: dir}
		rows, err := g.measure(ctx, b)
		if err = errors.Join(err, b.close()); err != nil {
			return results, fmt.Errorf("%s: %w", g.name, err)
		}
		results.Rows = append(results.Rows, rows...)
	}
	return results, nil
}
