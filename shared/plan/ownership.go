package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/underlay/underlay/shared/resource"
	"github.com/underlay/underlay/shared/spec"
)

// A resolved is a piece of the draft whose ownership is decided, and whose Resource is still to be filled in.
type resolved struct {
	*resource.Piece
	ref reference
	// At most one is set: the piece of an earlier plan, or the resource that was found on its first mention.
	earlier *resource.Piece
	live    *resource.Observed
	// actual is what Azure has of an earlier piece that is stuck. It counts for more than what was planned.
	actual *resource.Observed
	// fields maps the comparison's names for fields to the request's, where those are not below ref.path.
	fields map[string]string
}

// was returns what the resource already is. It is empty for a new one.
func (p *resolved) was() resource.Resource {
	switch {
	case p.live != nil:
		return p.live.Resource
	case p.actual != nil:
		return p.actual.Resource
	case p.earlier != nil:
		return p.earlier.Resource
	}
	return resource.Resource{}
}

// isNew reports whether the resource is still to be created.
func (p *resolved) isNew() bool {
	if p.actual != nil {
		return !p.actual.Exists
	}
	return p.earlier == nil && p.live == nil
}

// inService reports whether machines may depend on the resource as it is.
func (p *resolved) inService(d *draft) bool {
	return p.live != nil || p.earlier != nil && d.inService(p.Key)
}

// mayPredate reports whether someone else may have chosen the resource's settings.
func (p *resolved) mayPredate() bool { return p.Unmanaged || p.Adopt }

// resolve returns the piece for a resource, and on its first mention decides whose it is.
func resolve(d *draft, r reference) *resolved {
	p := d.graph.byID[r.id.Fold()]
	if p == nil {
		p = &resolved{Piece: d.graph.add(r.kind, r.id, r.id.Name()), ref: r, earlier: knownPiece(d, r.id)}
		d.graph.byID[r.id.Fold()] = p
		if p.earlier != nil {
			carryOver(d, p)
		} else {
			decideOwnership(d, p)
		}
		setLocationAndTags(d, p)
	} else if p.ref.purpose != r.purpose {
		d.reject(spec.CodeDuplicate, r.path, fmt.Sprintf("the %s would be used twice", r), "it is also "+p.ref.path,
			"rename one of the two")
	}
	if r.origin == required && !p.Unmanaged {
		d.warn(spec.WarnDeletedWithCluster, r.path+".existing",
			fmt.Sprintf("the %s is Underlay's own, and is deleted with the cluster", r), "",
			"to keep it, delete the cluster with --keep")
	}
	return p
}

// knownPiece returns the earlier piece whose ownership stands. The ownership of an unmanaged piece is
// decided again once it has left the plan, or when adopt is first set.
func knownPiece(d *draft, id resource.ID) *resource.Piece {
	p := d.previous.piece(id)
	if p != nil && p.Unmanaged && (!d.previous.inForce[p.Key] || (d.req.Adopt && !d.previous.layout.Adopt)) {
		return nil
	}
	return p
}

func carryOver(d *draft, p *resolved) {
	p.ID, p.Unmanaged, p.CoOwned = p.earlier.ID, p.earlier.Unmanaged, p.earlier.CoOwned
	p.Adopt = !p.Unmanaged && !p.CoOwned && (p.earlier.Adopt || d.req.Adopt)
	p.Reservations = []resource.Reservation{nameReservation(p.ID, p.Unmanaged || p.CoOwned)}
	if use := useReservation(p.ID); slices.Contains(p.earlier.Reservations, use) {
		p.Reservations = append(p.Reservations, use)
	}
	if _, stuck := d.previous.stuck[p.Key]; !stuck || p.Unmanaged {
		return
	}
	// A resource that was ready and has been deleted is made again as it was, with the same ranges and addresses.
	actual := d.snapshot.find(p.Kind, p.ID)
	if actual.Exists || !actual.Forbidden && d.previous.neverReady(p.Key) {
		p.actual = &actual
	}
}

// isAllowedApart reports whether a kind may be in any subscription, because another setting says where:
// allowedPeers, or an address pool.
func isAllowedApart(kind resource.Kind) bool {
	return kind == resource.KindPeering || kind == resource.KindHubConnection || kind == resource.KindStaticCIDR
}

// decideOwnership decides about a resource that state does not know.
func decideOwnership(d *draft, p *resolved) {
	r := p.ref
	if !isAllowedApart(r.kind) && !d.policy.AllowsSubscription(r.id.Subscription()) {
		d.refuseSubscription(r.path, r.id.Subscription())
	}
	if n, limit := len(r.id.Name()), r.kind.Descriptor().Limits.NameLength; n > limit {
		d.reject(spec.CodeLimitExceeded, r.path, fmt.Sprintf("the name of the %s is too long", r),
			fmt.Sprintf("it has %d characters, and Azure takes %d", n, limit),
			"shorten the names that it is made from, or write a name for it")
	}
	live := d.snapshot.find(r.kind, r.id)
	owner, user := d.snapshot.others(nameReservation(r.id, false))
	switch {
	case live.Forbidden:
		d.reject(spec.CodeAccessDenied, r.path, fmt.Sprintf("Underlay may not read the %s", r), string(r.id),
			"grant its identity access to the resource group")
	case r.coOwned && owner == "" && (!live.Exists || isCoOwned(d, live.Tags)):
		p.CoOwned = true
	case !live.Exists:
		decideAbsent(d, p, owner)
	default:
		p.live = &live
		checkSameEdgeZone(d, r, live)
		decideFound(d, p, user)
		if p.Unmanaged {
			checkUsable(d, r, live)
		}
	}
	p.Reservations = []resource.Reservation{nameReservation(p.ID, p.Unmanaged || p.CoOwned)}
	// A VNet or a zone needs no such reservation: those of the subnets and links inside it keep it.
	if p.Unmanaged && owner != "" && r.kind != resource.KindVNet && r.kind != resource.KindDNSZone {
		p.Reservations = append(p.Reservations, useReservation(p.ID))
	}
}

func decideAbsent(d *draft, p *resolved, owner string) {
	r := p.ref
	switch {
	case r.origin.mustExist():
		p.Unmanaged = true
		d.reject(spec.CodeNotFound, r.path, fmt.Sprintf("the %s does not exist", r), string(r.id),
			"correct its name and resource group, create it, or leave out existing to have it made")
	case owner != "":
		d.reject(spec.CodeAlreadyExists, r.path,
			fmt.Sprintf("the %s belongs to cluster %s, which has not made it yet or is deleting it", r, owner), string(r.id),
			"use another name, or send the request again once that cluster is ready or gone")
	default:
		p.Adopt = d.req.Adopt
	}
}

func decideFound(d *draft, p *resolved, user string) {
	r := p.ref
	adoptable := r.origin == generated || r.origin == written ||
		((r.origin == inherited || r.origin == dictated) && taggedFor(d.req.Name, p.live.Tags))
	switch {
	case user == "" && (r.origin == abandoned || (d.req.Adopt && adoptable)):
		p.Adopt = true
		warnIfOwnedByCAPZ(d, *p.live)
		return
	case r.origin == generated && user != "":
		d.reject(spec.CodeInUse, r.path, fmt.Sprintf("the %s is in use by cluster %s", r, user), string(r.id),
			"write its name in the request to share it, or write another name")
	case r.origin == generated:
		d.reject(spec.CodeAlreadyExists, r.path,
			fmt.Sprintf("the %s already exists, and is not known to be this cluster's", r), string(r.id),
			"set adopt: true to take it over, write its name in the request to use it as it is, or write another name")
	}
	p.Unmanaged = true
}

func coOwnedTags(d *draft) map[string]string {
	return map[string]string{resource.TagCluster: resource.CoOwnerTag, resource.TagInstallation: d.installation.Name}
}

func isCoOwned(d *draft, tags map[string]string) bool {
	return tags[resource.TagCluster] == resource.CoOwnerTag && tags[resource.TagInstallation] == d.installation.Name
}

// taggedFor reports whether Underlay or Cluster API made a resource for the cluster.
func taggedFor(cluster string, tags map[string]string) bool {
	return tags[resource.TagCluster] == cluster || tags[resource.CAPZOwnerTag+cluster] == "owned"
}

// checkUsable rejects an unmanaged resource that the cluster's own cannot be attached to.
func checkUsable(d *draft, r reference, live resource.Observed) {
	region := strings.ToLower(strings.ReplaceAll(live.Location, " ", ""))
	if region != "" && region != "global" && region != d.req.Location {
		d.reject(spec.CodeUnsuitableResource, r.path,
			fmt.Sprintf("the %s is in %s, and the cluster in %s", r, region, d.req.Location), "",
			"name one in the cluster's region")
	}
	if strings.EqualFold(live.SKU, "Basic") && r.kind != resource.KindBastion {
		d.reject(spec.CodeUnsuitableResource, r.path, fmt.Sprintf("the %s has the Basic SKU", r), "",
			"upgrade it to Standard, or name another")
	}
}

// setLocationAndTags gives a managed resource its region, its tags and its resource group.
func setLocationAndTags(d *draft, p *resolved) {
	if p.Unmanaged {
		return
	}
	switch kind := p.Kind.Descriptor(); {
	case kind.Untagged:
		return
	case kind.Global:
		p.Location = "global"
	case kind.Parent == "":
		p.Location = d.req.Location
	}
	if p.Kind.Descriptor().InEdgeZone {
		p.EdgeZone = d.edgeZone()
	}
	p.Tags = d.tags()
	if p.CoOwned {
		p.Tags = coOwnedTags(d)
	}
	if p.ID == p.ID.Top() {
		p.Need(resolveGroup(d, p.ref.path, p.ID.Group()).Key)
	}
}

// requireSetting rejects a request that states a setting which an unmanaged resource does not have. For a managed one
// the comparison with Azure decides whether the setting can change.
func requireSetting[T comparable](d *draft, p *resolved, path, what string, has, stated []T) {
	if p.Unmanaged && !p.isNew() && len(stated) > 0 && !sameSet(has, stated) {
		d.reject(spec.CodeUnsuitableResource, path, fmt.Sprintf("the %s of the existing %s cannot change", what, p.ref),
			fmt.Sprintf("it has %s; the request has %s", list(has), list(stated)), "ask for what it has, or name another")
	}
}

// keepResource rejects naming another resource for what an earlier piece does, while that one is in service.
func keepResource(d *draft, earlier resource.Key, r reference) {
	if was := d.previous.id(earlier); !was.Equal(r.id) && d.inService(earlier) {
		d.rejectChange(r.path, "the cluster's "+r.kind.Noun(), string(was), string(r.id), newCluster)
	}
}
