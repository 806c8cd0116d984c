package state

import (
	"fmt"
	"slices"

	"github.com/underlay/underlay/shared/resource"
)

// A VNet's write carries its subnets, so Azure refuses it while one of their attachments is in the state Failed. That
// refusal usually passes, and is waited out. This file ends the wait if nothing is going to mend the attachment.

// AbandonedAttachments returns the security groups, route tables and NAT gateways that will not be written again before
// the VNet is: they have failed, or they are to be deleted once the subnets have let go of them.
func (c *Cluster) AbandonedAttachments() (abandoned []*Piece) {
	g := c.graph()
	failed := func(p *Piece) bool { return p.Phase == PhaseFailed }
	for _, p := range c.Pieces {
		if slices.Contains(attachmentKinds, p.Desired.Kind) && (p.Deleting || slices.ContainsFunc(g.stuckOn(p), failed)) {
			abandoned = append(abandoned, p)
		}
	}
	return abandoned
}

// faultOf returns a report's fault, or the failure that it amounts to because of a FailedAttachment. The attachment is
// judged again here, as a request may have restarted it since the worker looked.
func (c *Cluster) faultOf(r Report) *resource.Fault {
	attachment := c.Piece(r.FailedAttachment)
	if attachment == nil || !slices.Contains(c.AbandonedAttachments(), attachment) {
		return r.Fault
	}
	message := fmt.Sprintf("Azure takes no write of the VNet while the %s %s is in the state Failed",
		attachment.Desired.Kind.Noun(), attachment.Desired.ID.Name())
	if attachment.Fault != nil {
		message += ": " + attachment.Fault.Error()
	}
	remedy := "remove the cause of that failure, then retry"
	if attachment.Deleting {
		remedy = "first send a request that drops it and leaves the VNet as it is, then change the VNet"
	}
	return resource.Failf(r.Fault.Code, remedy, "%s", message)
}
