package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/underlay/underlay/shared/app"
	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/local/embedded"
	"github.com/underlay/underlay/shared/shell"
)

// An advice holds the flags that lead to the installation that this command works on.
//
// Messages and remedies name a command in backticks and without those flags, as in `underlay retry shop`: most are
// written by the engine, which cannot know how it was reached. The flags are added as the text is printed.
type advice []string

var advisedCommand = regexp.MustCompile("`underlay ([a-z]+)[^`]*`")

// withoutInstallation are the commands that are named for what they are, or that work on no installation.
var withoutInstallation = []string{"dev", "init", "publish", "schema", "serve", "state", "version"}

// complete adds the flags to each command in a text.
func (a advice) complete(text string) string {
	if len(a) == 0 {
		return text
	}
	return advisedCommand.ReplaceAllStringFunc(text, func(command string) string {
		verb := advisedCommand.FindStringSubmatch(command)[1]
		if slices.Contains(withoutInstallation, verb) || strings.Contains(command, " --"+flagAPI+" ") {
			return command
		}
		return strings.TrimSuffix(command, "`") + " " + strings.Join(a, " ") + "`"
	})
}

// advise sets the flags that printed commands get from now on.
func (c *cli) advise(flags ...string) {
	c.advice = lo.Compact(flags)
	c.out.Edit, c.err.Edit = c.advice.complete, c.advice.complete
}

// givenFlags returns the flags that chose the installation, as a shell takes them.
func givenFlags(cmd *cobra.Command) (flags []string) {
	for _, name := range []string{flagAzure, flagEndpoint, flagAPI, "cloud", flagState, flagConfig} {
		flag := cmd.Flags().Lookup(name)
		switch value := flag.Value.String(); {
		case value == flag.DefValue:
		case name == flagAzure:
			flags = append(flags, "--"+name)
		default:
			flags = append(flags, "--"+name+" "+shell.Quote(value))
		}
	}
	return flags
}

// flagsForTarget returns the flags that select the target which a state folder is for.
func flagsForTarget(folder *engine.WrongTarget) string {
	switch _, err := app.CloudNamed(folder.Stored); {
	case folder.Stored == embedded.KindAzure:
		return "--azure"
	case folder.Stored == embedded.KindLoopback && folder.Endpoint == "":
		return "" // Run without it, the command says what it lacks.
	case folder.Stored == embedded.KindLoopback:
		return "--arm-endpoint " + shell.Quote(folder.Endpoint)
	case err == nil:
		return "--azure --cloud " + folder.Stored
	}
	return "--arm-endpoint " + shell.Quote(folder.Stored)
}
