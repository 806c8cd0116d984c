// Package web serves the API, a way to send events, and the dashboard: on loopback for `underlay dev`, and behind the
// function key and Microsoft Entra sign-in in a deployed installation.
package web

import (
	"context"
	"net/http"
	"strings"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/web/api"
)

// pagePath is the dashboard's page.
const pagePath = "/api/dashboard"

// contentPolicy limits the page to its own files and the API, and forbids turning a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Options are what [Dev] and [Deployed] serve.
type Options struct {
	Backend api.Backend
	// Bus takes the events that are posted. A 202 promises that they are saved, so it must outlive the process.
	Bus engine.Bus
	// Version is the release, and Installation the installation's name.
	Version, Installation string
	Doctor                func(context.Context) []api.Check
	// Simulated makes the dashboard and every response say that Azure is simulated.
	Simulated bool
}

// A site serves the routes to a caller that has been identified.
type site struct {
	routes    http.Handler
	origins   *http.CrossOriginProtection
	simulated bool
}

func newSite(o Options) site {
	return site{
		routes: api.Handler(api.Site{
			Backend: o.Backend, Events: publisher{o.Bus}, Dashboard: dashboardHandler(o.Simulated),
			Version: o.Version, Installation: o.Installation, Doctor: o.Doctor,
		}),
		origins:   http.NewCrossOriginProtection(),
		simulated: o.Simulated,
	}
}

func (s site) setHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	// App Service's sign-in refuses a POST that has a cookie and no referrer.
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if s.simulated {
		w.Header().Set(api.SimulatedHeader, "true")
	}
}

// serveFromOwnPages serves a caller whom a browser would identify by itself, to a page of any origin: by a cookie, or
// by being on this machine. So it refuses what another origin's page asks for.
func (s site) serveFromOwnPages(w http.ResponseWriter, r *http.Request, caller api.Caller) {
	if s.origins.Check(r) != nil || readsAcrossSites(r) {
		api.WriteError(w, api.Errorf(api.CodeForbidden, "a page of another origin may not use this API"))
		return
	}
	s.serve(w, r, caller)
}

func (s site) serve(w http.ResponseWriter, r *http.Request, caller api.Caller) {
	inner := r.Clone(api.WithCaller(r.Context(), caller))
	if route, ok := strings.CutPrefix(r.URL.Path, api.SignedInPrefix+"/"); ok {
		inner.URL.Path, inner.URL.RawPath = "/api/"+route, ""
	}
	s.routes.ServeHTTP(w, inner)
	r.SetPathValue("cluster", inner.PathValue("cluster")) // for the invocation's log line
}

// readsAcrossSites catches cross-site GETs. The origin check allows those, but some of them make calls to Azure.
// A link to the page is fine, and is how a user comes back from signing in.
func readsAcrossSites(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return r.URL.Path != pagePath && (site == "cross-site" || site == "same-site")
}
