package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/underlay/underlay/shared/cli/screen"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/shared/web/api"
)

// A report is the JSON document of a command that starts runs.
type report struct {
	// Outcome is the worst outcome of any run.
	Outcome   state.RunOutcome `json:"outcome"`
	Simulated bool             `json:"simulated"`
	// Writes is how many were sent to Azure. It is unknown for a deployed installation.
	Writes *int64   `json:"writes,omitempty"`
	Runs   []answer `json:"runs"`
	// Problems are those of all the runs, and Warnings are about the input.
	Problems spec.Problems `json:"problems,omitempty"`
	Warnings spec.Problems `json:"warnings,omitempty"`
}

// An answer is how one request ended, or how it stood when the command stopped waiting.
type answer struct {
	Outcome state.RunOutcome `json:"outcome"`
	events.ResultData
	WaitingFor string `json:"waitingFor,omitempty"`
	// Repeat means that the event was answered before, and changed nothing now.
	Repeat bool `json:"repeat,omitempty"`
	// Earlier means that another command left the request unfinished. It does not affect the exit status.
	Earlier bool `json:"earlier,omitempty"`

	// plain is set if the request was a plain document, not an event.
	plain bool
	// remote is set if the installation goes on working after this command.
	remote bool
}

func answersOf(runs []api.Run) []answer {
	answers := make([]answer, len(runs))
	for i, run := range runs {
		answers[i] = answer{Outcome: run.Outcome, WaitingFor: run.WaitingFor, ResultData: events.ResultData{
			Cluster: run.Cluster, Pool: run.Pool, Run: run.Run, Request: run.Request, Pieces: run.Faults,
		}}
		if run.Answer != nil {
			answers[i].ResultData = run.Answer.Data
		}
	}
	return answers
}

// addRequest adds what only the sender knows: file positions, and the request's form.
func (a *answer) addRequest(r input.Request) {
	a.Problems, a.Warnings = adviseUpgrade(r.Locate(a.Problems)), r.Locate(a.Warnings)
	a.Pieces = slices.Clone(a.Pieces)
	for i, piece := range a.Pieces {
		a.Pieces[i].Remedy = r.Remedy("", piece.Remedy)
	}
	a.plain = isPlain(r)
}

// isEarlier compares an answer's time, which is in whole milliseconds, with one of this process.
func isEarlier(answered, than time.Time) bool {
	return answered.Before(than.Truncate(time.Millisecond))
}

// exitCode returns the exit status for one answer. A superseded event is normal. A document that was superseded by a
// request from outside this command is a failure: its author meant it to be applied, and it was not.
func (a answer) exitCode(all []answer) exitCode {
	if a.Earlier {
		return exitOK
	}
	switch a.Outcome {
	case state.OutcomeRejected:
		return exitRejected
	case state.OutcomeFailed, state.OutcomeBlocked, outcomeWaiting:
		return exitFailed
	case state.OutcomeSuperseded:
		supersedes := func(other answer) bool { return a.By != nil && other.Request == *a.By }
		if a.plain && !slices.ContainsFunc(all, supersedes) {
			return exitFailed
		}
	}
	return exitOK
}

func summarize(in installation, answers []answer, warnings spec.Problems) (report, exitCode) {
	r := report{Outcome: state.OutcomeReady, Simulated: in.simulated(), Runs: answers, Warnings: warnings}
	worst := exitOK
	if in.local != nil {
		r.Writes = new(in.local.writes.Load())
	}
	for i, a := range answers {
		if a.Earlier {
			continue
		}
		r.Problems = append(r.Problems, a.Problems...)
		code := a.exitCode(answers)
		// Of two outcomes with the same exit status, any other says more than "superseded".
		saysMore := code == worst && r.Outcome == state.OutcomeSuperseded
		if i == 0 || code > worst || saysMore {
			r.Outcome, worst = a.Outcome, code
		}
	}
	return r, worst
}

// report ends a command with its runs' answers.
func (c *cli) report(in installation, answers []answer, warnings spec.Problems, began time.Time) error {
	r, code := summarize(in, answers, warnings)
	for i, a := range answers {
		a.remote = in.local == nil
		if i > 0 {
			c.out.Line()
		}
		if a.exitCode(answers) == exitOK {
			showAnswer(c.out, a)
		} else {
			showAnswer(c.err, a)
		}
	}
	if r.Writes != nil && (code != exitRejected || *r.Writes > 0) {
		c.out.Line()
		c.out.Line(screen.Dim(fmt.Sprintf("%s in %s.", count(int(*r.Writes), "write"), formatDuration(time.Since(began)))))
		showSimulated(c.out, r.Simulated)
	} else if r.Writes == nil && code != exitRejected {
		showSimulatedBelow(c.out, r.Simulated)
	}
	return c.finish(code, r, func() {})
}

func removedNothing(data events.ResultData) bool {
	return slices.ContainsFunc(data.Warnings, func(w spec.Problem) bool { return w.Code == spec.Code(spec.WarnNothingRemoved) })
}

func showAnswer(s *screen.Screen, a answer) {
	headline := func(style func(string) screen.Text, word, rest string) {
		s.Line(screen.Bold(subject(a.Cluster, a.Pool)), screen.Plain(" is "), style(word), screen.Plain(rest))
	}
	if a.Earlier {
		s.Say("An earlier request was taken up too:")
	}
	if a.Repeat {
		s.Say(fmt.Sprintf("Event %s is a repeat, and changed nothing. Its answer was:", a.Request.ID))
	}
	switch a.Outcome {
	case state.OutcomeReady:
		headline(screen.Good, "ready", "")
		s.Table("  ", slices.Concat(networkTable(a.Network), poolTable(a.PoolNetwork)))
		showWarnings(s, a.Warnings)
		showRetained(s, a.Pieces)
	case state.OutcomeReleased:
		switch {
		case removedNothing(a.ResultData):
			headline(screen.Notable, "not there", "")
		case a.Forgotten:
			headline(screen.Good, "forgotten", "; its resources stay in Azure")
		default:
			headline(screen.Good, "deleted", "")
		}
		showWarnings(s, a.Warnings)
		showRetained(s, a.Pieces)
	case state.OutcomeSuperseded:
		s.Line(screen.Bold(subject(a.Cluster, a.Pool)), screen.Plain(": the request is "),
			screen.Notable("superseded"), screen.Plain(" by a later one"+origin(a.By)))
	case state.OutcomeRejected:
		showProblems(s, screen.Text{}, a.Problems)
		showRejected(s, a.Problems, "Nothing was written for "+joined("/", a.Cluster, a.Pool)+".")
	case outcomeWaiting:
		headline(screen.Notable, "waiting", " for "+a.WaitingFor)
		showFaults(s, a.Pieces)
		if a.remote {
			s.Say("The request is saved, and goes on by itself.")
		} else {
			s.Say("The request is saved, and goes on with the next apply, delete or retry.")
		}
	case state.OutcomeBlocked:
		headline(screen.Bad, "blocked", "")
		showFaults(s, a.Pieces)
		s.Say("Once the cause is gone, go on with `underlay retry " + a.Cluster + "`.")
	default:
		s.Line(screen.Bold(subject(a.Cluster, a.Pool)), screen.Plain(" has "), screen.Bad("failed"))
		showFaults(s, a.Pieces)
		if slices.ContainsFunc(a.Pieces, func(p events.PieceReport) bool { return p.ID != "" }) {
			s.Say("Once the cause is gone, go on with `underlay retry " + a.Cluster + "`.")
		}
	}
}

func origin(o *events.Origin) string {
	if o == nil {
		return ""
	}
	return fmt.Sprintf(" (%s from %s)", o.ID, o.Source)
}

// showRejected writes the line that follows a rejected request's problems.
func showRejected(s *screen.Screen, problems spec.Problems, consequence string) {
	s.Line(screen.Bad("Rejected: "), screen.Plain(count(len(problems), "problem")+". "+consequence))
}

func showRetained(s *screen.Screen, pieces []events.PieceReport) {
	if len(pieces) > 0 {
		s.Line(screen.Notable("Retained in Azure:"))
		showFaults(s, pieces)
	}
}
