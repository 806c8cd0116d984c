package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/underlay/underlay/shared/cli/screen"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/spec"
)

func (c *cli) outputsCommand() *cobra.Command {
	var query outputs.Query
	var zone string
	zones := spec.Zone("").Choices()
	cmd := &cobra.Command{
		Use:   "outputs CLUSTER",
		Short: "Print what machines and other tools need to know",
		Example: `  underlay outputs shop
  underlay outputs shop --pool gpu --zone 1 --format azure-json
  underlay outputs shop --format capz > patch.json`,
		Args: argCount(1, 1), ValidArgsFunction: c.completeCluster,
		PreRunE: func(*cobra.Command, []string) error {
			switch {
			case !slices.Contains(outputs.Formats(), query.Format):
				return usage("--format %q is not one of %s", query.Format, list(outputs.Formats()))
			case c.json && slices.Contains([]string{"aks", "tfvars", outputs.FormatImport, outputs.FormatAKSScript}, query.Format):
				return usage("--json does not go with --format %s, which is not JSON", query.Format)
			}
			query.Zone = spec.Zone(zone)
			return nil
		},
		RunE: c.action(func(ctx context.Context, args []string) error {
			return c.withState(ctx, func(in installation) error {
				text, err := in.Outputs(ctx, args[0], query)
				if problems, ok := errors.AsType[spec.Problems](err); ok {
					return usage("%s", problems.Error())
				} else if err != nil {
					return err
				}
				showSimulated(c.err, in.simulated())
				if err := c.noteAKSUpdate(ctx, in, args[0], query); err != nil {
					return err
				}
				return c.print(text)
			})
		}),
	}
	cmd.Flags().StringVar(&query.Format, "format", "json", "the `FORMAT`: "+list(outputs.Formats()))
	cmd.Flags().StringVar(&query.Pool, "pool", "", "for the pool with this `NAME`")
	cmd.Flags().StringVar(&zone, "zone", "", "for the pool's scale sets in this `ZONE`")
	cmd.Flags().StringVar(&query.ScaleSet, "scale-set", "", "for the pool's scale set with this `NAME`")
	completeFlag(cmd, "format", outputs.Formats()...)
	completeFlag(cmd, "zone", zones...)
	return cmd
}

// noteAKSUpdate says on standard error what a pool's flags and patches have no place for: that AKS must be updated first.
func (c *cli) noteAKSUpdate(ctx context.Context, in installation, cluster string, query outputs.Query) error {
	if query.Pool == "" || !slices.Contains([]string{"aks", "capz", "aso"}, query.Format) {
		return nil
	}
	query.Format = "json"
	text, err := in.Outputs(ctx, cluster, query)
	if err != nil {
		return err
	}
	var pool events.PoolNetwork
	if err := json.Unmarshal(text, &pool); err != nil {
		return err
	}
	if slices.ContainsFunc(pool.ScaleSets, func(set events.ScaleSet) bool { return set.NeedsAKSUpdate }) {
		c.err.Line(screen.Plain(
			"The VNet has grown: a running cluster needs `az aks update` first. --format aks-script has the command."))
	}
	return nil
}
