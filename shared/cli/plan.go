package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/shell"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/web/api"
)

var planFormats = []string{"text", "json", "markdown", "mermaid"}

// planDocument is the JSON of plan.
type planDocument struct {
	Simulated bool `json:"simulated"`
	// Changes decides the exit status under --check.
	Changes bool         `json:"changes"`
	Counts  map[verb]int `json:"counts"`
	engine.Preview
	Warnings spec.Problems `json:"warnings,omitempty"`
}

type planFlags struct {
	check, prune bool
	format, out  string
}

func (c *cli) planCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "plan FILE...",
		Short: "Show what apply would change",
		Long:  "Compares the files with Azure as apply would. It writes nothing and reserves nothing.",
		Example: `  underlay plan cluster.yaml
  underlay plan --azure --check cluster.yaml
  underlay plan --prune --out plan.json --format markdown clusters/`,
		Args: argCount(1, unlimited),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			format := flags.format
			if flags.out == "-" {
				return usage("--out takes a file, as standard output has the plan for people")
			}
			if !slices.Contains(planFormats, format) {
				return usage("--format %q is not one of %s", format, list(planFormats))
			}
			if c.json && cmd.Flags().Changed("format") && format != "json" {
				return usage("--json does not go with --format %s", format)
			}
			c.json, c.markdown = c.json || format == "json", format == "markdown"
			return nil
		},
	}
	options := defaultsFlags(cmd)
	cmd.Flags().BoolVar(&flags.check, "check", false, "exit with 3 if anything would change")
	cmd.Flags().StringVar(&flags.format, "format", "text", "the `FORMAT`: "+list(planFormats))
	cmd.Flags().StringVar(&flags.out, "out", "", "also save the plan to `FILE`, for apply --plan")
	pruneFlag(cmd, &flags.prune)
	completeFlag(cmd, "format", planFormats...)
	cmd.RunE = c.action(func(ctx context.Context, args []string) error {
		parsed, err := c.readInput(ctx, args, *options, flags.out)
		if err != nil {
			return err
		}
		return c.withInstallation(ctx, func(in installation) error { return c.plan(ctx, in, parsed, flags) })
	})
	return cmd
}

func (c *cli) plan(ctx context.Context, in installation, parsed input.Input, flags planFlags) error {
	parsed, err := prepare(ctx, in, parsed, flags.prune)
	if err != nil {
		return err
	}
	showWarnings(c.err, parsed.Warnings)
	preview, err := in.preview(ctx, asEvents(parsed.Requests))
	if err != nil {
		return err
	}
	if err := rejections(parsed.Requests, preview.Verdicts); err != nil {
		return err
	}
	for i, verdict := range preview.Verdicts {
		located := parsed.Requests[i].Locate(verdict.Warnings)
		showWarnings(c.err, located)
		parsed.Warnings = append(parsed.Warnings, located...)
	}
	for i, cluster := range preview.Clusters {
		requested := func(r input.Request) bool { return r.Cluster != nil && r.Cluster.Name == cluster.Name }
		if at := slices.IndexFunc(parsed.Requests, requested); at >= 0 {
			preview.Clusters[i].Warnings = parsed.Requests[at].Locate(cluster.Warnings)
		}
	}
	preview.Clusters = append([]engine.ClusterPreview{}, preview.Clusters...) // [] in JSON, never null
	document := planDocument{
		Simulated: in.simulated(), Changes: asksForChange(preview), Counts: countVerbs(preview),
		Preview: preview, Warnings: parsed.Warnings,
	}
	code := exitOK
	if flags.check && document.Changes {
		code = exitDiffers
	}
	if flags.out != "" {
		here, err := c.identify(ctx, in)
		if err != nil {
			return err
		}
		if err := savePlan(flags.out, parsed.Requests, document, here); err != nil {
			return err
		}
	}
	if c.markdown {
		if err := c.print([]byte(planMarkdown(document, c.advice))); err != nil {
			return err
		}
		return c.finish(code, document, func() {})
	}
	return c.finish(code, document, func() {
		if flags.format == "mermaid" {
			showMermaid(c.out, preview)
			showSimulated(c.err, in.simulated())
			return
		}
		showPlan(c.out, preview)
		if flags.out != "" {
			c.out.Say("`underlay apply --plan " + shell.Quote(flags.out) + "` applies this.")
		}
		showSimulated(c.out, in.simulated())
	})
}

// preview plans requests. A deployed installation is sent events and not the files, whose variables are set only here.
func (in installation) preview(ctx context.Context, requests []events.Request) (engine.Preview, error) {
	if in.local != nil {
		return in.local.inspector().Preview(ctx, requests)
	}
	body, err := events.Batch(requests)
	if err != nil {
		return engine.Preview{}, err
	}
	answer, err := in.Plan(ctx, body, api.Defaults{})
	if problems, ok := errors.AsType[spec.Problems](err); ok {
		return engine.Preview{}, adviseUpgrade(withoutPositions(problems))
	}
	if err == nil && len(answer.Verdicts) != len(requests) {
		err = fmt.Errorf("the installation gave %s for %s",
			count(len(answer.Verdicts), "verdict"), count(len(requests), "request"))
	}
	for i, verdict := range answer.Verdicts {
		answer.Verdicts[i].Problems = withoutPositions(verdict.Problems)
	}
	return answer.Preview, err
}

// withoutPositions drops the positions that an installation gives, which are in the batch and not in the user's files.
func withoutPositions(problems spec.Problems) spec.Problems {
	bare := slices.Clone(problems)
	for i := range bare {
		bare[i].Position = ""
	}
	return bare
}
