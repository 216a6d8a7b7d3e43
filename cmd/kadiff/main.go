// Command kadiff compares two folders or files of Kubernetes objects.
package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kubeapply/terraform-provider-kubeapply/internal/cli"
	"github.com/kubeapply/terraform-provider-kubeapply/pkg/diff"
)

const (
	description = `kadiff compares two folders, or two files, of Kubernetes objects. It pairs objects by
identity, wherever they stand, and other files by relative path. Secret values are masked.

Each flag is also a variable: KADIFF_CONTEXT_LINES for --context-lines, and so on. It exits
0 whether or not the two differ, unless --exit-code is given, and 2 on errors.`

	examples = `  # Compare two expansions
  kadiff before/ after/

  # Use it as kubectl's differ
  KUBECTL_EXTERNAL_DIFF="kadiff --format=text" kubectl diff -f manifests/

  # List what changed
  kadiff before/ after/ | jq -r '.results[] | .operation + " " + .name'`
)

type app struct {
	display  diff.Options
	format   string
	exitCode bool
	debug    bool
	status   cli.Status
}

func main() {
	os.Exit(cli.Run(newCommand()))
}

func newCommand() *cobra.Command {
	a := &app{}
	command := &cobra.Command{Use: "kadiff OLD NEW [flags]", Long: description, Example: examples, Args: cobra.ArbitraryArgs, RunE: a.run}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&a.display.ContextLines, "context-lines", 3, "unchanged lines around each change")
	flags.IntVar(&a.display.MaxLineLength, "max-line-length", 256, "characters shown of one line; 0 shows all")
	flags.IntVar(&a.display.MaxSize, "max-size", 3000, "bytes shown of one diff; 0 shows all")
	flags.StringVar(&a.format, "format", "", "text or json (default: text on a terminal, json otherwise)")
	flags.BoolVar(&a.exitCode, "exit-code", false, "exit 1 if the two differ")
	flags.BoolVar(&a.debug, "debug", false, "log each file on standard error")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (a *app) run(command *cobra.Command, args []string) error {
	switch {
	case len(args) != 2:
		return cli.Usage(command, "give OLD and NEW")
	case a.format != "" && a.format != "text" && a.format != "json":
		return cli.Usage(command, "--format must be text or json")
	case min(a.display.ContextLines, a.display.MaxLineLength, a.display.MaxSize) < 0:
		return cli.Usage(command, "--context-lines, --max-line-length and --max-size cannot be negative")
	}
	a.status.Progress("Comparing", 0, 0)
	results, err := a.compare(args[0], args[1])
	a.status.Done()
	if err == nil {
		err = a.print(results)
	}
	if err == nil && a.exitCode && len(results) > 0 {
		return cli.ErrDiffers
	}
	return err
}

func (a *app) print(results []result) error {
	if a.format == "json" || a.format == "" && !cli.IsTerminal(os.Stdout) {
		text, err := json.MarshalIndent(map[string][]result{"results": results}, "", "  ")
		if err == nil {
			_, err = fmt.Println(string(text))
		}
		return err
	}
	for _, r := range results {
		if err := cli.PrintDiff(r.RawDiff); err != nil {
			return err
		}
	}
	return nil
}
