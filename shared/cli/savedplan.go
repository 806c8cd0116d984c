package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/spec"
)

// A savedPlan is the file that plan --out writes and apply --plan reads.
type savedPlan struct {
	Kind      string `json:"kind"`
	Simulated bool   `json:"simulated"`
	// Installation is the one that the plan was made on. Another may have clusters of the same revisions, or lack them too.
	Installation *identity `json:"installation"`
	// Summary is for people.
	Summary string `json:"summary"`
	// Events is a batch of CloudEvents, each with the revision that it was planned on. Their ids are fixed, so that
	// applying the plan again after an interruption sends only what is left.
	Events json.RawMessage `json:"events"`
}

// savePlan writes the requests that a plan shows.
func savePlan(path string, requests []input.Request, plan planDocument, madeOn identity) error {
	var conditional []events.Request
	for i, r := range asEvents(requests) {
		switch verdict := plan.Verdicts[i]; {
		case verdict.Ignored != "":
			continue
		case verdict.WaitingFor != "":
			return fmt.Errorf("the plan is not saved, as what it changes is not known yet\n%s would wait for %s",
				subject(verdict.Cluster, verdict.Pool), verdict.WaitingFor)
		case verdict.Revision == "":
			return errors.New("the plan is not saved, as the installation's release cannot check one\nupgrade it first")
		default:
			r.IfRevision = verdict.Revision
		}
		if isPlain(requests[i]) {
			r.Time = time.Time{} // It is the time of applying that counts.
		}
		conditional = append(conditional, r)
	}
	batch, err := events.Batch(conditional)
	if err != nil {
		return err
	}
	saved := savedPlan{
		Kind: input.KindSavedPlan, Simulated: plan.Simulated, Installation: &madeOn,
		Summary: countLine(plan.Preview), Events: batch,
	}
	text, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, append(text, '\n'))
}

// readPlan returns a saved plan and its requests.
func (c *cli) readPlan(ctx context.Context, path string) (savedPlan, []input.Request, error) {
	file, err := c.readFile(ctx, path)
	if err != nil {
		return savedPlan{}, nil, err
	}
	damaged := func(why string) error {
		return spec.Problems{{
			Code: spec.CodeSyntax, Position: file.Name, Message: "is not a saved plan: " + why,
			Remedy: "give a file that plan --out wrote, unchanged",
		}}
	}
	var saved savedPlan
	var bodies []json.RawMessage
	if json.Unmarshal(file.Data, &saved) != nil || saved.Kind != input.KindSavedPlan || json.Unmarshal(saved.Events, &bodies) != nil {
		return savedPlan{}, nil, damaged("it is not JSON of the kind " + input.KindSavedPlan)
	}
	now := time.Now().UTC()
	requests := make([]input.Request, len(bodies))
	for i, body := range bodies {
		var compact bytes.Buffer // Indented, an event may be past the size of a message.
		if err := json.Compact(&compact, body); err != nil {
			return savedPlan{}, nil, err
		}
		r, problems := input.DecodeMessage(input.Message{Body: compact.Bytes()})
		if len(problems) > 0 {
			return savedPlan{}, nil, damaged(fmt.Sprintf("event %d: %s", i+1, joined(": ", problems[0].Path, problems[0].Message)))
		}
		if r.IfRevision == "" {
			return savedPlan{}, nil, damaged(fmt.Sprintf("event %d has no %s", i+1, events.IfRevisionExtension))
		}
		if r.Time.IsZero() {
			r.Time = now.Add(time.Duration(i))
		}
		requests[i].Request = r
	}
	if saved.Installation == nil {
		return savedPlan{}, nil, damaged("it names no installation")
	}
	return saved, requests, nil
}

// checkMadeOn refuses a plan that was made on another installation.
func (c *cli) checkMadeOn(ctx context.Context, in installation, path string, saved savedPlan, requests []input.Request) error {
	here, err := c.identify(ctx, in)
	switch {
	case err != nil:
		return err
	case saved.Simulated != in.simulated():
		return usage("the plan was made on %s Azure, and this one is %s\nmake a plan for this target, and review it",
			lo.Ternary(saved.Simulated, "a simulated", "a real"), lo.Ternary(saved.Simulated, "not", "simulated"))
	case here == *saved.Installation:
		return nil
	}
	if same, err := in.isFolderOf(ctx, *saved.Installation, requests); same || err != nil {
		return err
	}
	return spec.Problems{{
		Code: spec.CodeStalePlan, Position: path,
		Message: fmt.Sprintf("was made on %s, and this is %s", saved.Installation, here),
		Remedy:  "give the --state or --api that it was made with, or make a plan for this installation and review it",
	}}
}

// applyPlan sends a saved plan's requests without asking, as it has been reviewed. The installation rejects any whose
// cluster has changed since.
func (c *cli) applyPlan(ctx context.Context, path string) error {
	saved, requests, err := c.readPlan(ctx, path)
	if err != nil {
		return err
	}
	return c.withInstallation(ctx, func(in installation) error {
		if err := c.checkMadeOn(ctx, in, path, saved, requests); err != nil {
			return err
		}
		if len(requests) == 0 {
			empty, _ := summarize(in, []answer{}, nil)
			return c.finish(exitOK, empty, func() { c.out.Say("The plan has nothing to apply.") })
		}
		verdicts, err := in.check(ctx, asEvents(requests))
		switch {
		case err != nil:
			return err
		case lo.EveryBy(verdicts, func(v engine.Verdict) bool { return v.Ignored != "" }):
			return spec.Problems{{
				Code: spec.CodeStalePlan, Position: path, Message: "every request of the plan has had its answer",
				Remedy: "`underlay status` shows how the clusters stand; to change them, make a new plan",
			}}
		}
		if err := rejections(requests, verdicts); err != nil {
			return err
		}
		return c.send(ctx, in, input.Input{Requests: requests})
	})
}
