package kinds

import (
	"context"
	"encoding/json"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v9"
	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/azure/arm"
	"github.com/underlay/underlay/shared/resource"
)

// A kind says how to read and edit one sort of resource, whose SDK model is T. The first four fields are required.
type kind[T any] struct {
	resource.Kind
	// common returns the fields that most resources have. It is called before the rest, and makes Properties non-nil.
	common func(*T) commonFields
	// describe converts the resource to the shared model, leaving out its id, location and tags.
	describe func(*T) resource.Observed
	// overlay edits the resource to match e.desired, and notes each difference. A new resource starts empty.
	overlay func(e *edit, r *T)

	// takesChildren lets overlay add and remove children in an unmanaged resource. Without it, one is never written.
	takesChildren bool
	// guid returns the id that Azure gives each new resource, for a kind that has one.
	guid func(*T) *string
	// edgeZone points at the field that places the resource, for a kind that is InEdgeZone.
	edgeZone func(*T) **armnetwork.ExtendedLocation
	// same, for a kind that cannot carry tags, reports whether the resource is the one that the piece would create.
	same func(r *T, want resource.Piece) bool
	// tags says how tags are written.
	tags tagStyle
	// guard records what prevents a deletion, by calling e.holds, e.checkUsers and e.blockWhileOccupied.
	guard func(ctx context.Context, a *Azure, e *edit, r *T) error
	// publicAddresses names the public IPs and prefixes whose addresses are an unmanaged resource's Facts.
	publicAddresses func(*T) []resource.ID
	// addedAddresses names those that others have added to a managed resource, which are its Facts.
	addedAddresses func(r *T, want resource.Piece) []resource.ID

	// raw is the JSON of the resource that is being compared, in the copy of a kind that readRaw returns.
	raw json.RawMessage
}

// commonFields points into an SDK model at the fields that most resources have. One that the kind lacks is nil.
type commonFields struct {
	etag     *string
	location **string
	tags     *map[string]*string
	state    arm.ProvisioningState
}

func (k kind[T]) api() string { return k.Descriptor().API }

func (k kind[T]) observe(ctx context.Context, a *Azure, id resource.ID) (resource.Observed, error) {
	live, err := arm.Get[T](ctx, a.Client, id, k.api())
	if err != nil {
		return resource.Observed{}, err
	}
	if live == nil {
		return resource.Observed{ID: id}, nil
	}
	observed := k.observed(id, live)
	if k.publicAddresses != nil {
		observed.Facts, err = publicFacts(ctx, a, k.publicAddresses(live))
		// The resource itself could be read, so an address that cannot be must not make it Forbidden.
		if err != nil && !arm.IsForbidden(err) {
			return resource.Observed{}, err
		}
	}
	return observed, nil
}

// observed describes a resource that exists.
func (k kind[T]) observed(id resource.ID, live *T) resource.Observed {
	common := k.common(live)
	observed := k.describe(live)
	observed.ID, observed.Exists, observed.Tags = id, true, k.tags.read(lo.FromPtr(common.tags))
	observed.Failed = common.state.Failed()
	observed.Raw, _ = any(live).(json.Marshaler) // every model of the SDK is one
	if common.location != nil {
		observed.Location = region(text(*common.location))
	}
	if k.edgeZone != nil {
		observed.EdgeZone = edgeZoneName(*k.edgeZone(live))
	}
	return observed
}

// asChild describes a resource that was read together with its parent.
func (k kind[T]) asChild(parent resource.ID, name *string, live *T) resource.Child {
	return resource.Child{Kind: k.Kind, Observed: k.observed(k.In(parent, text(name)), live)}
}

func (k kind[T]) diff(ctx context.Context, a *Azure, task resource.Task) (resource.Change, error) {
	live, err := k.read(ctx, a, task)
	if err != nil {
		return resource.Change{}, err
	}
	return k.compare(ctx, a, task, live)
}

// read returns the task's resource as a copy that the comparison may edit, or nil if it is absent.
func (k kind[T]) read(ctx context.Context, a *Azure, task resource.Task) (*T, error) {
	if task.Observed == nil {
		return arm.Get[T](ctx, a.Client, task.Desired.ID, k.api())
	}
	if !task.Observed.Exists {
		return nil, nil
	}
	body, err := json.Marshal(task.Observed.Raw)
	if err != nil {
		return nil, err
	}
	live := new(T)
	return live, json.Unmarshal(body, live)
}
