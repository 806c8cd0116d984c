package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/samber/lo/parallel"

	"github.com/underlay/underlay/handlers/registry"
	"github.com/underlay/underlay/shared/azure/arm"
	"github.com/underlay/underlay/shared/azure/cosmos"
	"github.com/underlay/underlay/shared/azure/servicebus"
	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/shell"
	"github.com/underlay/underlay/shared/web/api"
)

const (
	// doctorTimeout keeps a service that does not answer from hiding the other results.
	doctorTimeout = time.Minute
	redeploy      = "deploy this release's templates again, with `make deploy` or `azd up`"
)

// A doctor checks what a deployed installation depends on. It writes nothing.
type doctor struct {
	bus           *servicebus.Bus
	store         *cosmos.Store
	azure         *arm.Client
	subscriptions []string
	signIn        bool
	forwards      bool
}

func ok(name, message string) api.Check {
	return api.Check{Name: name, Verdict: api.VerdictOK, Message: message}
}

func warning(name, message, remedy string) api.Check {
	return api.Check{Name: name, Verdict: api.VerdictWarning, Message: message, Remedy: remedy}
}

func broken(name, message, remedy string) api.Check {
	return api.Check{Name: name, Verdict: api.VerdictBroken, Message: message, Remedy: remedy}
}

func (d doctor) check(ctx context.Context) []api.Check {
	ctx, cancel := context.WithTimeout(ctx, doctorTimeout)
	defer cancel()
	parts := []func() []api.Check{
		d.checkSettings,
		func() []api.Check { return []api.Check{d.checkStore(ctx)} },
		func() []api.Check { return d.checkQueues(ctx) },
	}
	for _, id := range d.subscriptions {
		parts = append(parts, func() []api.Check { return []api.Check{d.checkSubscription(ctx, id)} })
	}
	return slices.Concat(parallel.Map(parts, func(part func() []api.Check, _ int) []api.Check { return part() })...)
}

func (d doctor) checkSettings() []api.Check {
	checks := []api.Check{ok("settings", "they are valid")}
	if len(d.subscriptions) == 0 {
		checks[0] = broken("settings", "no subscription is allowed, so every request is rejected",
			"list them in allowedSubscriptions, and deploy again")
	}
	if !d.forwards {
		checks = append(checks, warning("results", "they do not reach Event Grid, and stay on Service Bus",
			"set "+settingEventGrid+" if anything subscribes there"))
	}
	if d.signIn {
		return append(checks, ok("sign-in", "App Service signs callers in"))
	}
	return append(checks, warning("sign-in",
		settingAuthEnabled+" is not true, so the dashboard and POST /api/events are not served",
		"to have them, run infra/register-app.sh and deploy with the signInClientId that it prints"))
}

func (d doctor) checkStore(ctx context.Context) api.Check {
	const name = "consistency"
	account, err := d.store.Account(ctx)
	switch {
	case err != nil:
		return broken(name, err.Error(), "check "+settingCosmosEndpoint+", and the app's role on the account")
	case account.Consistency.Level != "Strong":
		return broken(name,
			fmt.Sprintf("the store's consistency is %q and not Strong, so a stale read can lose a request", account.Consistency.Level),
			"set the account's default consistency to Strong, and restart the app")
	case account.MultipleWriteRegions:
		return broken(name, "the store has several write regions, so two conditional writes can both succeed",
			"turn multi-region writes off")
	}
	return ok(name, "the store is Strong, with one write region")
}

func (d doctor) checkQueues(ctx context.Context) []api.Check {
	entities := append(lo.Map(registry.Queues(), func(q registry.Queue, _ int) string { return q.Name }), registry.Topic)
	var missing, refused []string
	var cause error
	for i, err := range parallel.Map(entities, func(name string, _ int) error { return d.bus.Probe(ctx, name) }) {
		if errors.Is(err, servicebus.ErrNoEntity) {
			missing = append(missing, entities[i])
		} else if err != nil {
			refused, cause = append(refused, entities[i]), err
		}
	}
	var checks []api.Check
	if len(missing) > 0 {
		checks = append(checks, broken("queues", "Service Bus lacks "+strings.Join(missing, ", "), redeploy))
	}
	if len(refused) > 0 {
		checks = append(checks, broken("queues", fmt.Sprintf("cannot send to %s: %v", strings.Join(refused, ", "), cause),
			"check "+settingNamespace+", and that the app has Azure Service Bus Data Sender; a new role can take ten minutes"))
	}
	if len(checks) == 0 {
		return []api.Check{ok("queues", fmt.Sprintf("all %d, and the topic, can be sent to", len(entities)-1))}
	}
	return checks
}

func (d doctor) checkSubscription(ctx context.Context, id string) api.Check {
	name, needed := "subscription "+id, resource.RoleActions()
	const grant = "have its owner deploy infra/target-subscription.bicep; a new role can take ten minutes"
	missing, err := d.azure.MissingActions(ctx, id, needed)
	fault, refused := errors.AsType[*resource.Fault](err)
	switch {
	case refused && fault.Code == "AuthorizationFailed", len(missing) == len(needed):
		return broken(name, "the app does not have its role on the subscription",
			grant+". If the role is granted on resource groups only, requests can use just those")
	case err != nil:
		return broken(name, "its rights cannot be read: "+err.Error(), "check the id in allowedSubscriptions")
	case len(missing) > 0:
		return broken(name, "the app's role lacks "+strings.Join(missing, ", "), grant)
	}
	switch registered, err := d.azure.NetworkRegistered(ctx, id); {
	case err != nil:
		return warning(name, "its providers cannot be read: "+err.Error(), "ask again")
	case !registered:
		return broken(name, "the provider Microsoft.Network is not registered",
			"run "+shell.Advice("az provider register --namespace Microsoft.Network", "--subscription", id))
	}
	return ok(name, "the app has its role, and Microsoft.Network is registered")
}
