package app

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/underlay/underlay/handlers"
	"github.com/underlay/underlay/shared/azure/cosmos"
	"github.com/underlay/underlay/shared/azure/eventgrid"
	"github.com/underlay/underlay/shared/azure/kinds"
	"github.com/underlay/underlay/shared/azure/servicebus"
	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/web"
	"github.com/underlay/underlay/shared/web/api"
)

// A process is the custom handler with its clients, none of which has connected yet.
type process struct {
	port    uint16
	handler http.Handler
	bus     *servicebus.Bus
}

func newProcess(getenv func(string) string, log io.Writer) (process, error) {
	env := &environment{getenv: getenv}
	port, cloud, clientID := env.port(), env.cloud(), env.guid(settingClientID)
	credential := env.credential(cloud, clientID)
	bus := env.bus(credential)
	installation, policy, timing := env.installation(cloud), env.policy(), env.timing()
	store, azure := env.store(cloud, credential), env.resourceManager(cloud, credential)
	forward, signIn := env.forwarder(cloud, credential), env.signIn(installation.TenantID)
	if len(env.problems) > 0 {
		return process{}, &SettingsError{env.problems}
	}
	e := engine.New(engine.Config{
		Installation: installation, Policy: policy, Timing: timing, Store: store, Bus: bus, Cloud: azure, WarmUp: true,
	})
	doctor := doctor{
		bus: bus, store: store, azure: azure.Client,
		subscriptions: policy.AllowedSubscriptions, signIn: signIn.Enabled, forwards: forward != nil,
	}
	options := web.Options{
		Backend: api.Local{Engine: e}, Bus: bus, Version: Version(), Installation: installation.Name, Doctor: doctor.check,
	}
	site, err := web.Deployed(options, signIn)
	if err != nil {
		return process{}, &SettingsError{[]SettingProblem{{settingHostname, err.Error()}}}
	}
	handler := handlers.New(handlers.Config{Engine: e, Forward: forward, ClientID: clientID, API: site, Log: log})
	return process{port: port, handler: handler, bus: bus}, nil
}

// credential returns the app's managed identity if the host offers one. The default chain could pick another
// credential, and would slow a cold start by trying those that come first.
func (e *environment) credential(cloud Cloud, clientID string) azcore.TokenCredential {
	if clientID != "" && e.optional(settingIdentityEndpoint) != "" {
		credential, err := azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{
			ClientOptions: cloud.ClientOptions(), ID: azidentity.ClientID(clientID),
		})
		e.check(settingClientID, err)
		return credential
	}
	credential, err := cloud.Credential()
	e.check(settingClientID, err)
	return credential
}

// bus prefers a connection string to a namespace, as the Functions host does, so that both use the same broker.
func (e *environment) bus(credential azcore.TokenCredential) *servicebus.Bus {
	if connection := e.optional(settingEmulator); connection != "" {
		bus, err := servicebus.NewEmulator(connection)
		e.check(settingEmulator, err)
		return bus
	}
	namespace := e.required(settingNamespace)
	if namespace == "" {
		return nil
	}
	bus, err := servicebus.New(namespace, credential)
	e.check(settingNamespace, err)
	return bus
}

func (e *environment) store(cloud Cloud, credential azcore.TokenCredential) *cosmos.Store {
	endpoint := e.required(settingCosmosEndpoint)
	database, container := e.required(settingCosmosDatabase), e.required(settingCosmosContainer)
	if endpoint == "" {
		return nil
	}
	// A missing name has been reported. A placeholder for it lets the endpoint be checked too.
	database, container = cmp.Or(database, "unset"), cmp.Or(container, "unset")
	store, err := cosmos.New(endpoint, database, container, credential, cloud.ClientOptions())
	e.check(settingCosmosEndpoint, err)
	return store
}

func (e *environment) resourceManager(cloud Cloud, credential azcore.TokenCredential) *kinds.Azure {
	manager, err := cloud.ResourceManager(e.optional(settingARM), credential)
	e.check(settingARM, err)
	return manager
}

func (e *environment) forwarder(
	cloud Cloud, credential azcore.TokenCredential,
) func(context.Context, ...[]byte) error {
	endpoint := e.optional(settingEventGrid)
	if endpoint == "" {
		return nil
	}
	publisher, err := eventgrid.New(endpoint, credential, cloud.ClientOptions())
	e.check(settingEventGrid, err)
	return publisher.Publish
}
