package engine

import (
	"context"
	"slices"

	"github.com/underlay/underlay/shared/resource"
)

// findFailedAttachment reports a security group, route table or NAT gateway whose state Failed is why Azure has refused
// the VNet's write, if nothing is going to mend it. The VNet then fails at once instead of waiting. A read that fails
// here is left to the next try.
func (a *attempt) findFailedAttachment(ctx context.Context) {
	vnet, fault := a.job.Task.Desired, a.report.WriteFault
	if vnet.Kind != resource.KindVNet || fault == nil || fault.Code != resource.CodeNotProvisioned {
		return
	}
	inVNet := func(subnet resource.ID) bool { return subnet.Parent().Equal(vnet.ID) }
	for _, p := range a.doc.AbandonedAttachments() {
		live, err := a.Cloud.Observe(ctx, resource.ReadRequest{Kind: p.Desired.Kind, ID: p.Desired.ID})
		if err == nil && live.Failed && slices.ContainsFunc(live.UsedBy, inVNet) {
			a.report.FailedAttachment = p.Desired.Key
			return
		}
	}
}
