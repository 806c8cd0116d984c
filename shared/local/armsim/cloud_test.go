package armsim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/underlay/underlay/shared/local/armsim"
)

const (
	origin       = "https://arm.test"
	subscription = "/subscriptions/00000000-0000-0000-0000-000000000001"
	group        = subscription + "/resourceGroups/Shop"
	network      = group + "/providers/Microsoft.Network"
	vnet         = network + "/virtualNetworks/vnet"
	hub          = network + "/virtualNetworks/hub"
	subnet       = vnet + "/subnets/nodes"
	nsg          = network + "/networkSecurityGroups/nsg"
	table        = network + "/routeTables/table"
	pip          = network + "/publicIPAddresses/pip"
	prefix       = network + "/publicIPPrefixes/prefix"
	endpoint     = network + "/privateEndpoints/pe"
	nat          = network + "/natGateways/nat"
	balancer     = network + "/loadBalancers/lb"
	nic          = network + "/networkInterfaces/nic"
	zone         = network + "/privateDnsZones/shop.internal"

	bare       = `{"location":"westeurope"}`
	global     = `{"location":"global"}`
	standardIP = `{"location":"westeurope","sku":{"name":"Standard"},"properties":{"publicIPAllocationMethod":"Static"}}`
)

// props is a body without a location, and located one with.
func props(format string, args ...any) string {
	return `{"properties":{` + fmt.Sprintf(format, args...) + `}}`
}

func located(format string, args ...any) string {
	return `{"location":"westeurope",` + props(format, args...)[1:]
}

func standard(format string, args ...any) string {
	return `{"sku":{"name":"Standard"},` + located(format, args...)[1:]
}

func space(prefixes ...string) string {
	return `"addressSpace":{"addressPrefixes":["` + strings.Join(prefixes, `","`) + `"]}`
}

func peerTo(id string) string { return props(`"remoteVirtualNetwork":{"id":%q}`, id) }

const linkToVNet = `{"location":"global","properties":{"registrationEnabled":false,"virtualNetwork":{"id":"` + vnet + `"}}}`

// A cloud is a simulator and a plain HTTP client of it.
type cloud struct {
	*armsim.Simulator
	t testing.TB
}

// newCloud has a group, and a VNet on 10.0.0.0/16 with one subnet on 10.0.0.0/24.
func newCloud(t testing.TB, opts armsim.Options) cloud {
	c := cloud{armsim.New(opts), t}
	c.ok(c.AddGroup(group, "westeurope"), c.AddVNet(vnet, "westeurope", "10.0.0.0/16"), c.AddSubnet(vnet, "nodes", "10.0.0.0/24"))
	return c
}

// slowly runs a test in simulated time, with Azure's delays.
func slowly(t *testing.T, opts armsim.Options, test func(c cloud)) {
	opts.Delays = armsim.MeasuredDelays()
	synctest.Test(t, func(t *testing.T) { test(newCloud(t, opts)) })
}

// ok follows every call, so it also checks the cache of bodies against each change that any test makes.
func (c cloud) ok(errs ...error) {
	c.t.Helper()
	for _, err := range errs {
		if err != nil {
			c.t.Fatal(err)
		}
	}
	if stale := c.StaleBodies(); stale != nil {
		c.t.Fatalf("the cache has outdated bodies of %v", stale)
	}
}

// refuses checks the error of an outsider's action.
func (c cloud) refuses(err error, code string) {
	c.t.Helper()
	if refusal, ok := errors.AsType[*armsim.Error](err); !ok || refusal.Code != code {
		c.t.Errorf("got %v, want %s", err, code)
	}
}

type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   []byte
}

// send takes a path or a URL, and headers as pairs of name and value.
func (c cloud) send(method, url, body string, headers ...string) answer {
	c.t.Helper()
	if strings.HasPrefix(url, "/") {
		url = origin + url
	}
	if !strings.Contains(url, "?") {
		url += "?api-version=2025-05-01"
	}
	req, err := http.NewRequestWithContext(c.t.Context(), method, url, strings.NewReader(body))
	c.ok(err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := c.Do(req)
	c.ok(err)
	data, err := io.ReadAll(resp.Body)
	c.ok(err, resp.Body.Close())
	return answer{c.t, resp.StatusCode, resp.Header, data}
}

func (c cloud) get(url string) answer { return c.send("GET", url, "") }

func (c cloud) put(url, body string, headers ...string) answer {
	return c.send("PUT", url, body, headers...)
}

// wait polls an operation to its end, and returns the last answer.
func (c cloud) wait(first answer) answer {
	c.t.Helper()
	url := first.header.Get("Azure-AsyncOperation")
	if url == "" {
		url = first.header.Get("Location")
	}
	if url == "" {
		c.t.Fatalf("no operation in %d %s", first.status, first.body)
	}
	for {
		a := c.get(url)
		if a.header.Get("Retry-After") == "" {
			return a
		}
		time.Sleep(time.Second)
	}
}

// at returns the value at a dotted path as text. "#" is a list's length, and what is absent is "".
func (a answer) at(path string) string {
	a.t.Helper()
	var v any
	if len(a.body) > 0 {
		if err := json.Unmarshal(a.body, &v); err != nil {
			a.t.Fatalf("%v in %s", err, a.body)
		}
	}
	for step := range strings.SplitSeq(path, ".") {
		list, _ := v.([]any)
		object, _ := v.(map[string]any)
		switch i, err := strconv.Atoi(step); {
		case step == "#":
			v = len(list)
		case err == nil && i < len(list):
			v = list[i]
		default:
			v = object[step]
		}
	}
	if v == nil {
		return ""
	}
	return fmt.Sprint(v)
}

// has checks pairs of path and value.
func (a answer) has(pairs ...string) answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := a.at(pairs[i]); got != pairs[i+1] {
			a.t.Errorf("%s = %q, want %q, in %d %s", pairs[i], got, pairs[i+1], a.status, a.body)
		}
	}
	return a
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("got %d %s, want %d", a.status, a.body, status)
	}
	return a
}

func (a answer) refused(status int, code string) answer {
	a.t.Helper()
	return a.is(status).has("error.code", code)
}

func (a answer) says(name, value string) answer {
	a.t.Helper()
	if got := a.header.Get(name); got != value {
		a.t.Errorf("header %s = %q, want %q", name, got, value)
	}
	return a
}

func (a answer) names(id string) {
	a.t.Helper()
	if !strings.Contains(string(a.body), id) {
		a.t.Errorf("%s does not name %s", a.body, id)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
