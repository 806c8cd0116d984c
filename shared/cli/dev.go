package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/underlay/underlay/shared/app"
	"github.com/underlay/underlay/shared/cli/screen"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/loopback"
	"github.com/underlay/underlay/shared/web"
)

type devDocument struct {
	URL       string `json:"url"`
	Simulated bool   `json:"simulated"`
}

func (c *cli) devCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run the embedded stack as a server, with the dashboard",
		Long: "Serves the dashboard at /, the API under /api, and takes CloudEvents at POST /api/events. " +
			"It listens on loopback only.",
		Example: `  underlay dev
  underlay publish cluster.yaml --wait --api http://127.0.0.1:7071`,
		Args: argCount(0, 0),
		RunE: c.action(func(ctx context.Context, _ []string) error { return c.dev(ctx, address) }, flagAPI),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:7071", "the loopback `ADDR`; port 0 takes a free one")
	return cmd
}

func (c *cli) dev(ctx context.Context, address string) error {
	listener, err := listenOnLoopback(address)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	s, err := c.open(ctx, forServer)
	if err != nil {
		return err
	}
	defer s.close(ctx)
	if err := s.createFolder(ctx); err != nil {
		return err
	}
	tasks, running := errgroup.WithContext(ctx)
	results := s.stack.Results(running)
	if err := s.start(running); err != nil {
		return err
	}
	if err := c.announce(s, "http://"+listener.Addr().String()); err != nil {
		return err
	}

	site := web.Options{
		Backend: s.installation().Backend, Bus: s.stack.Journal, Simulated: s.target.Simulated(),
		Version: app.Version(), Installation: s.folder.Installation.Name,
	}
	server := &http.Server{Handler: web.Dev(site), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(running, func() { _ = server.Close() })
	tasks.Go(func() error { return server.Serve(listener) })
	if s.target.Simulated() {
		tasks.Go(func() error { return advanceSimulator(running, s.folder.Simulator) })
	}
	for result := range results {
		showResult(c.out, result)
	}
	err = tasks.Wait()
	if ctx.Err() == nil { // an interrupt is the normal way to stop
		return err
	}
	return nil
}

func (c *cli) announce(s *session, url string) error {
	if err := s.folder.Announce(url); err != nil {
		return err
	}
	c.advise("--api " + url) // The folder is in use, so other commands must come through the API.
	return c.finish(exitOK, devDocument{url, s.target.Simulated()}, func() {
		c.out.Line(screen.Plain("Listening on "), screen.Bold(url))
		c.out.Say("The dashboard is there. Give any command --api " + url + " to use it; stop with Ctrl-C.")
		showSimulated(c.out, s.target.Simulated())
	})
}

func listenOnLoopback(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || !loopback.IsHost(host) {
		return nil, usage("--listen %q is not a loopback address and port, such as 127.0.0.1:7071\n"+
			"the server asks for no key, so it must not be reachable from elsewhere", address)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1" // a resolver could map localhost to another address
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w\nchoose another port with --listen", err)
	}
	return listener, nil
}

// advanceSimulator moves the simulator's clock on, so that an operation ends even if nobody polls it.
func advanceSimulator(ctx context.Context, simulator *armsim.Simulator) error {
	for {
		select {
		case <-time.After(250 * time.Millisecond):
			simulator.Advance()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// showResult writes a line for an answer or for drift. Events about single pieces are left to the dashboard.
func showResult(s *screen.Screen, r events.Result) {
	word := styled(outcomeOf(r))
	if r.Type == events.TypeDriftDetected {
		word = screen.Notable("drifted")
	} else if f := r.Data.Filling; f != nil {
		word = screen.Notable("filling")
		r.Data.Pieces = []events.PieceReport{{Kind: f.Kind, ID: f.ID, Message: inUse(f.Used, f.Capacity)}}
	} else if !r.Data.Final && !r.Data.Blocked {
		return
	}
	s.Line(screen.Dim(r.Time.Local().Format(time.TimeOnly)+"  "), word.Pad(12),
		screen.Plain(joined("/", r.Data.Cluster, r.Data.Pool)), screen.Dim("  run "+r.Data.Run))
	showProblems(s, screen.Plain("  "), r.Data.Problems)
	showFaults(s, r.Data.Pieces)
}

func (c *cli) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Be the custom handler that the Functions host starts",
		Long: "The Azure Functions host starts this. " +
			"It takes all its settings from the environment, and names those that are missing.",
		Args: argCount(0, 0),
		RunE: c.action(func(ctx context.Context, _ []string) error { return app.Serve(ctx, os.Getenv, c.stdout) },
			flagAzure, flagEndpoint, flagAPI, flagState, flagConfig, "cloud"),
	}
}
