package cli

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/loopback"
	"github.com/underlay/underlay/shared/web/api"
)

// An identity tells one installation from another.
type identity struct {
	Name string `json:"name,omitempty"`
	// Host is that of a deployed installation. Its name is chosen by whoever deploys it, so two may have the same.
	Host string `json:"host,omitempty"`
	// NewFolderFor is set instead for a state folder that is not there yet, and so has no name. It is the kind of target.
	NewFolderFor string `json:"newFolderFor,omitempty"`
}

func (id identity) String() string {
	if id.NewFolderFor != "" {
		return "a new state folder for " + id.NewFolderFor
	}
	return joined(" at ", joined(" ", "the installation", id.Name), id.Host)
}

func (c *cli) identify(ctx context.Context, in installation) (identity, error) {
	client, remote := in.Backend.(*api.Client)
	switch {
	case !remote && in.local.folder.Absent:
		return identity{NewFolderFor: in.local.target.Kind()}, nil
	case !remote:
		return identity{Name: in.local.folder.Installation.Name}, nil
	}
	name, err := client.Installation(ctx)
	address, _ := url.Parse(c.api) // The client has checked it.
	if loopback.IsHost(address.Hostname()) {
		return identity{Name: name}, err // `underlay dev` serves a state folder, on any port.
	}
	return identity{Name: name, Host: strings.ToLower(address.Hostname())}, err
}

// isFolderOf reports whether a state folder can be the one that a plan's own first apply has made: it is for the same
// target, and has no cluster but the plan's. That lets an interrupted apply be run again.
func (in installation) isFolderOf(ctx context.Context, planned identity, requests []input.Request) (bool, error) {
	if in.local == nil || planned.NewFolderFor != in.local.target.Kind() {
		return false, nil
	}
	clusters, err := in.Clusters(ctx)
	return lo.EveryBy(clusters, func(cluster api.Summary) bool {
		return slices.ContainsFunc(requests, func(r input.Request) bool {
			name, _ := r.Names()
			return name == cluster.Name
		})
	}), err
}
