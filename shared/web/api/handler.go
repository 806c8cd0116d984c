package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/spec"
)

const (
	prefix = "/api"
	// maxBody is the limit on an input file.
	maxBody = 32 << 20
)

// hostParameters are query parameters for the Functions host, which leaves them in the request that it passes on.
var hostParameters = []string{"code", "clientId"}

// A Site is what [Handler] serves.
type Site struct {
	Backend
	// Events takes posted events, and Dashboard serves the page and its files.
	Events, Dashboard http.Handler
	// Version is the release, and Installation the installation's name.
	Version, Installation string
	// Doctor checks the services of a deployed installation. It is nil for one that has none.
	Doctor func(context.Context) []Check
}

// Handler serves a site under /api, to the caller that [WithCaller] has put in a request's context.
func Handler(site Site) http.Handler {
	mux, methods := http.NewServeMux(), make(map[string][]string)
	for _, rt := range routes {
		methods[rt.path] = append(methods[rt.path], rt.method)
		mux.HandleFunc(rt.method+" "+prefix+rt.path, func(w http.ResponseWriter, r *http.Request) {
			if err := (server{site}).serve(rt, w, r); err != nil {
				WriteError(w, err)
			}
		})
	}
	for path, allowed := range methods {
		mux.Handle(prefix+path, only(allowed...))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, Errorf(CodeNoRoute, "there is nothing at %q: start from %s/clusters", r.URL.Path, prefix))
	})
	return mux
}

// only returns a handler that answers 405, and names the methods that the path takes.
func only(methods ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", strings.Join(methods, ", "))
		WriteError(w, Errorf(CodeBadMethod, "%q takes %s, not %s", r.URL.Path, strings.Join(methods, " or "), r.Method))
	})
}

// checkQuery refuses unknown and repeated parameters. Ignoring a misspelt one would answer a different question.
func checkQuery(raw string, known []string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		// The cause is left out, as it may quote part of the key.
		return Errorf(CodeBadRequest, "the query is not URL-encoded")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case slices.Contains(hostParameters, name):
		case len(known) == 0:
			return Errorf(CodeBadRequest, "there is no parameter %q: this path takes none", name)
		case !slices.Contains(known, name):
			return Errorf(CodeBadRequest, "there is no parameter %q: this path takes %s", name, strings.Join(known, ", "))
		case len(query[name]) > 1:
			return Errorf(CodeBadRequest, "the parameter %s is given more than once", name)
		}
	}
	return nil
}

type server struct{ Site }

func (s server) serve(rt route, w http.ResponseWriter, r *http.Request) error {
	if err := CallerOf(r.Context()).Check(rt.needs, rt.method+" "+prefix+rt.path); err != nil {
		return err
	}
	if err := checkQuery(r.URL.RawQuery, rt.parameters); err != nil {
		return err
	}
	return rt.serve(s, w, r)
}

func (s server) events(w http.ResponseWriter, r *http.Request) error {
	s.Events.ServeHTTP(w, r)
	return nil
}

func (s server) dashboard(w http.ResponseWriter, r *http.Request) error {
	s.Dashboard.ServeHTTP(w, r)
	return nil
}

func (s server) caller(w http.ResponseWriter, r *http.Request) error {
	return reply(w, CallerOf(r.Context()), nil)
}

func (s server) version(w http.ResponseWriter, _ *http.Request) error {
	return reply(w, versioned{s.Version, s.Installation}, nil)
}

func (s server) cluster(w http.ResponseWriter, r *http.Request) error {
	cluster, err := s.Cluster(r.Context(), r.PathValue("cluster"))
	return replyUnlessUnchanged(w, r, cluster, err)
}

func (s server) runs(w http.ResponseWriter, r *http.Request) error {
	runs, err := s.Runs(r.Context(), r.PathValue("cluster"))
	return replyUnlessUnchanged(w, r, runList{runs}, err)
}

func (s server) run(w http.ResponseWriter, r *http.Request) error {
	run, err := s.Run(r.Context(), r.PathValue("cluster"), r.PathValue("run"))
	return replyUnlessUnchanged(w, r, run, err)
}

func (s server) outputs(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	q := outputs.Query{
		Format: query.Get("format"), Pool: query.Get("pool"), Zone: spec.Zone(query.Get("zone")), ScaleSet: query.Get("scaleSet"),
	}
	text, err := s.Outputs(r.Context(), r.PathValue("cluster"), q)
	if err != nil {
		return err
	}
	contentType := "text/plain; charset=utf-8"
	if json.Valid(text) {
		contentType = "application/json"
	}
	write(w, http.StatusOK, contentType, text)
	return nil
}

func (s server) verify(w http.ResponseWriter, r *http.Request) error {
	report, err := s.Verify(r.Context(), r.PathValue("cluster"))
	return reply(w, verified{nonNil(report)}, err)
}

func (s server) drift(w http.ResponseWriter, r *http.Request) error {
	report, err := s.Drift(r.Context(), r.PathValue("cluster"), r.Method == http.MethodPost)
	return reply(w, report, err)
}

func (s server) retry(w http.ResponseWriter, r *http.Request) error {
	runs, err := s.Retry(r.Context(), r.PathValue("cluster"))
	return reply(w, retried{runs}, err)
}

func (s server) addresses(w http.ResponseWriter, r *http.Request) error {
	addresses, err := s.Addresses(r.Context(), r.URL.Query().Get("cluster"))
	return replyUnlessUnchanged(w, r, addresses, err)
}

// ReadBody reads a request's body, up to the limit on an input file. Pass its error to [WriteError].
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if err != nil && !tooLarge {
		return nil, Errorf(CodeBadRequest, "read the body: %v", err)
	}
	return body, err
}

func reply[T any](w http.ResponseWriter, body T, err error) error {
	if err == nil {
		WriteJSON(w, http.StatusOK, body)
	}
	return err
}

// replyUnlessUnchanged is reply with an ETag, for what a page asks for again and again. It answers 304 to a caller that
// has this very body. A browser makes that request by itself, as it may keep the body but must check before each use.
func replyUnlessUnchanged[T any](w http.ResponseWriter, r *http.Request, body T, err error) error {
	if err != nil {
		return err
	}
	text, err := encode(body)
	if err != nil {
		return err
	}
	setHeaders(w, "application/json", "private, no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(text)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(text))
	return nil
}

// WriteJSON answers with body.
func WriteJSON[T any](w http.ResponseWriter, status int, body T) {
	text, err := encode(body)
	if err != nil {
		WriteError(w, err)
		return
	}
	write(w, status, "application/json", text)
}

// encode indents, for people with curl.
func encode[T any](body T) ([]byte, error) {
	text, err := json.MarshalIndent(body, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encode the answer: %w", err)
	}
	return append(text, '\n'), nil
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	setHeaders(w, contentType, "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only if the caller has hung up
}

func setHeaders(w http.ResponseWriter, contentType, cacheControl string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", cacheControl)
}
