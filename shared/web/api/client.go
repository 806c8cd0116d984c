package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/loopback"
	"github.com/underlay/underlay/shared/outputs"
	"github.com/underlay/underlay/shared/plan/reach"
	"github.com/underlay/underlay/shared/spec"
)

const (
	keyHeader = "x-functions-key"
	maxAnswer = 256 << 20
	// requestTimeout is longer than an invocation's deadline, so that the server's own error arrives first.
	requestTimeout = 4 * time.Minute
)

// SimulatedHeader is "true" on the answers of a server whose Azure is simulated.
const SimulatedHeader = "Underlay-Simulated"

// A Client is the [Backend] that asks a deployed installation, or `underlay dev`.
type Client struct {
	base, key string
	http      *http.Client
	simulated atomic.Bool
}

var _ Backend = (*Client)(nil)

// NewClient returns a client for the app at baseURL, with or without its /api. The function key may be empty.
// It is sent only in a header, only over https or to loopback, and never to the target of a redirect.
func NewClient(baseURL, key string) (*Client, error) {
	// These errors do not quote the URL, as people paste one with the key in it.
	u, err := url.Parse(baseURL)
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return nil, errors.New(
			"the API's address is not a URL such as https://APP.azurewebsites.net or http://127.0.0.1:PORT")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New(
			"the API's address has a user, a query or a fragment: leave those out, and give the function key by itself")
	case key != "" && u.Scheme != "https" && !loopback.IsHost(u.Hostname()):
		return nil, fmt.Errorf("http://%s would carry the function key unencrypted: use https", u.Host)
	}
	base := u.Scheme + "://" + u.Host + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), prefix) + prefix
	return &Client{base: base, key: strings.TrimSpace(key), http: &http.Client{
		Transport:     http.DefaultTransport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Simulated reports whether the server's latest answer said that its Azure is simulated.
func (c *Client) Simulated() bool { return c.simulated.Load() }

// Installation returns the installation's name. The first release gives none.
func (c *Client) Installation(ctx context.Context) (string, error) {
	about, err := decoded[versioned](c.send(ctx, http.MethodGet, "/version", nil))
	return about.Installation, err
}

// Clusters implements [Backend].
func (c *Client) Clusters(ctx context.Context) ([]Summary, error) {
	list, err := decoded[ClusterPage](c.send(ctx, http.MethodGet, "/clusters", nil))
	return list.Clusters, err
}

// Cluster implements [Backend].
func (c *Client) Cluster(ctx context.Context, cluster string) (Cluster, error) {
	return decoded[Cluster](c.sendForCluster(ctx, http.MethodGet, cluster, ""))
}

// Runs implements [Backend].
func (c *Client) Runs(ctx context.Context, cluster string) ([]Run, error) {
	list, err := decoded[runList](c.sendForCluster(ctx, http.MethodGet, cluster, "/runs"))
	return list.Runs, err
}

// Run implements [Backend].
func (c *Client) Run(ctx context.Context, cluster, run string) (Run, error) {
	// A run's id is hexadecimal, and so a valid name too. The check keeps anything else out of the path.
	if !spec.ValidClusterName(run) {
		return Run{}, noRun(cluster, run)
	}
	return decoded[Run](c.sendForCluster(ctx, http.MethodGet, cluster, "/runs/"+run))
}

// Outputs implements [Backend].
func (c *Client) Outputs(ctx context.Context, cluster string, q outputs.Query) ([]byte, error) {
	parameters := query(map[string]string{
		"format": q.Format, "pool": q.Pool, "zone": string(q.Zone), "scaleSet": q.ScaleSet,
	})
	return c.sendForCluster(ctx, http.MethodGet, cluster, "/outputs"+parameters)
}

// Addresses implements [Backend].
func (c *Client) Addresses(ctx context.Context, cluster string) (Addresses, error) {
	path := "/addresses" + query(map[string]string{"cluster": cluster})
	return decoded[Addresses](c.send(ctx, http.MethodGet, path, nil))
}

// Plan implements [Backend].
func (c *Client) Plan(ctx context.Context, body []byte, d Defaults) (Plan, error) {
	path := "/plan" + query(map[string]string{"name": d.Name, "subscription": d.SubscriptionID, "location": d.Location})
	return decoded[Plan](c.send(ctx, http.MethodPost, path, body))
}

// Drift implements [Backend].
func (c *Client) Drift(ctx context.Context, cluster string, repair bool) (engine.DriftReport, error) {
	method := http.MethodGet
	if repair {
		method = http.MethodPost
	}
	return decoded[engine.DriftReport](c.sendForCluster(ctx, method, cluster, "/drift"))
}

// Retry implements [Backend].
func (c *Client) Retry(ctx context.Context, cluster string) ([]string, error) {
	answer, err := decoded[retried](c.sendForCluster(ctx, http.MethodPost, cluster, "/retry"))
	return answer.Runs, err
}

// Verify implements [Backend].
func (c *Client) Verify(ctx context.Context, cluster string) (reach.Report, error) {
	answer, err := decoded[verified](c.sendForCluster(ctx, http.MethodGet, cluster, "/verify"))
	return answer.Findings, err
}

// sendForCluster sends a request to a path under the cluster's.
func (c *Client) sendForCluster(ctx context.Context, method, cluster, rest string) ([]byte, error) {
	if !spec.ValidClusterName(cluster) {
		return nil, fmt.Errorf("%w: %q", engine.ErrNoCluster, cluster)
	}
	return c.send(ctx, method, "/clusters/"+cluster+rest, nil)
}

func (c *Client) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		req.Header.Set(keyHeader, c.key)
	}
	if body != nil {
		// With any other type, the Functions host may decode the body as UTF-8.
		req.Header.Set("Content-Type", "application/octet-stream")
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("ask the API: %w", err)
	}
	defer func() { _ = resp.Body.Close() }()
	c.simulated.Store(resp.Header.Get(SimulatedHeader) == "true")
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the answer from %s: %w", c.base, err)
	case len(answer) > maxAnswer:
		return nil, fmt.Errorf("the answer from %s has more than %d bytes", c.base, maxAnswer)
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusAccepted:
		return nil, c.responseError(path, resp.StatusCode, answer)
	case strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		return nil, fmt.Errorf("%s answered with a web page: is it Underlay's API?", c.base)
	}
	return answer, nil
}

// responseError returns the API's own error from a failed response, or else advice on why something else answered.
func (c *Client) responseError(path string, status int, body []byte) error {
	var e Error
	if json.Unmarshal(body, &e) == nil && statuses[e.Code] == status {
		return &e
	}
	advice := "check that it is Underlay's API, and that the app is running"
	switch {
	case status == http.StatusUnauthorized && c.key == "":
		advice = "it needs a function key, or sign-in to be set up"
	case status == http.StatusUnauthorized:
		advice = "it does not take this function key"
	case status == http.StatusNotFound && path == "/events":
		// The host answers for the function that takes them, which is disabled.
		advice = "an installation takes requests over HTTP only with sign-in: deploy it with signInClientId, " +
			"or publish by Service Bus or Event Grid"
	case status/100 == 3:
		advice = "redirects are not followed, so give the app's own address"
	}
	return fmt.Errorf("%s answered %d %s: %s", c.base, status, http.StatusText(status), advice)
}

func decoded[T any](body []byte, err error) (T, error) {
	var value, zero T
	if err != nil {
		return zero, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return zero, fmt.Errorf("the answer is not from Underlay's API: %w", err)
	}
	return value, nil
}

// query encodes the parameters that are set.
func query(parameters map[string]string) string {
	values := url.Values{}
	for name, value := range parameters {
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}
