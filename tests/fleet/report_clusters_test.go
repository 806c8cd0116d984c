//go:build unix

package fleet

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"

	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/resource"
)

const (
	// writeQuota is Microsoft.Network's sustained rate for one subscription, per second.
	writeQuota = 1000.0 / 300
	// The small fleet is timed smallRuns times, sampleEvery apart, which spans the time that 1,000 clusters take.
	smallRuns, sampleEvery = 20, 26 * time.Second
	// idleHours are measured, and a month has hoursInMonth.
	idleHours, hoursInMonth = 2, 730
	// dollarsPerUnit is an assumed price of serverless Cosmos DB.
	dollarsPerUnit = 0.25 / 1e6
)

// A usage is what a fleet took of each service over some time.
type usage struct {
	cpu      time.Duration
	calls    armsim.Counts
	store    traffic
	messages int
}

// measure returns what the fleet uses during some work.
func (f *fleet) measure(work func()) usage {
	f.Azure.ResetCalls()
	f.store.take()
	messages, cpu := f.messages(), cpuTime()
	work()
	return usage{cpu: cpuTime() - cpu, calls: f.Azure.Counts(), store: f.store.take(), messages: f.messages() - messages}
}

func (u usage) throttledPercent() float64 {
	return 100 * float64(u.calls.Throttled) / float64(u.calls.Total())
}

// A creation is what it took to make a fleet.
type creation struct {
	usage
	// quota is the least time in which the write quota allows the busiest subscription's writes.
	took, quota time.Duration
}

func (f *fleet) create(n int) (c creation) {
	c.usage = f.measure(func() {
		runs := f.Send(clusters(n, 3, spread)...)
		start := time.Now()
		f.Succeed(runs...)
		c.took = time.Since(start)
		time.Sleep(5 * time.Minute) // The sweep's look at each new reservation is part of the cost.
	})
	writes := map[string]int{}
	for _, call := range f.Azure.Calls() {
		if call.Write && call.Status < 300 && strings.HasPrefix(call.Type, "Microsoft.Network/") {
			writes[resource.ID(call.Path).Subscription()]++
		}
	}
	c.quota = time.Duration(float64(lo.Max(lo.Values(writes))) / writeQuota * float64(time.Second))
	return c
}

// idle returns what the fleet uses in idleHours, once every cluster has had its first check for drift.
func (f *fleet) idle() usage {
	time.Sleep(time.Hour)
	return f.measure(func() { time.Sleep(idleHours * time.Hour) })
}

var onlySmall = flag.Bool("only-small", false, "print only the CPU time of 100 clusters; the benchmark uses this itself")

// smallCPU returns the CPU time of 100 clusters in a process of their own, whose heap is not that of a larger fleet.
func smallCPU(t *testing.T) time.Duration {
	out, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestReportClusters$", "-report", "-only-small").Output()
	var cpu time.Duration
	if err == nil {
		_, err = fmt.Sscan(string(out), &cpu)
	}
	if err != nil {
		t.Errorf("make 100 clusters: %v\n%s", err, out)
	}
	return cpu
}

func TestReportClusters(t *testing.T) {
	benchmark(t)
	var small, large creation
	var idle usage
	if *onlySmall {
		// The first fleet pays for what a process does only once.
		synctest.Test(t, func(t *testing.T) { newFleet(t, true).create(10) })
		synctest.Test(t, func(t *testing.T) { fmt.Println(int64(newFleet(t, true).create(100).cpu)) })
		return
	}
	synctest.Test(t, func(t *testing.T) { small = newFleet(t, true).create(100) })
	synctest.Test(t, func(t *testing.T) {
		// A shared machine's speed wanders by a third from one minute to the next. So the small fleet is made at many
		// points of the large one's creation, whose simulated clock stands still meanwhile, and its CPU time is their mean.
		var samples []time.Duration
		var sampling sync.WaitGroup
		sampling.Go(func() {
			for range smallRuns {
				time.Sleep(sampleEvery / 2)
				samples = append(samples, smallCPU(t))
				time.Sleep(sampleEvery / 2)
			}
		})
		f := newFleet(t, true)
		large = f.create(1000)
		sampling.Wait()
		small.cpu, idle = lo.Mean(samples), f.idle()
	})

	heading("100 clusters", "1,000 clusters", "Ratio")
	compare("All ready after (simulated s)", small.took.Seconds(), large.took.Seconds())
	compare("The write quota's time (simulated s)", small.quota.Seconds(), large.quota.Seconds())
	scales(t, "Azure calls", float64(small.calls.Total()), float64(large.calls.Total()))
	fmt.Printf("| Of those, throttled | %.1f%% | %.1f%% | |\n", small.throttledPercent(), large.throttledPercent())
	scales(t, "CPU time (ms)", float64(small.cpu.Milliseconds()), float64(large.cpu.Milliseconds()))
	scales(t, "Store reads", float64(small.store.reads), float64(large.store.reads))
	scales(t, "Store writes", float64(small.store.writes), float64(large.store.writes))
	fmt.Printf("| Of those, conflicts | %d | %d | |\n", small.store.conflicts, large.store.conflicts)
	scales(t, "Store MB read", megabytes(small.store.bytesRead), megabytes(large.store.bytesRead))
	scales(t, "Store MB written", megabytes(small.store.bytesWritten), megabytes(large.store.bytesWritten))
	scales(t, "Messages sent, duplicates included", float64(small.messages), float64(large.messages))
	atMost(t, "the time of 1,000 clusters over the quota's", large.took.Seconds()/large.quota.Seconds(), 1.25)
	atMost(t, "the percentage of calls that were throttled", large.throttledPercent(), 5)

	heading("Creating 1,000 clusters", "A month of idling", "Ratio")
	monthly := func(name, format string, value func(usage) float64) float64 {
		once, month := value(large.usage), value(idle)*hoursInMonth/idleHours
		fmt.Printf("| %s | "+format+" | "+format+" | %.1f |\n", name, once, month, month/once)
		return month / once
	}
	ratio := monthly("Cosmos DB request units", "%.0f", func(u usage) float64 { return u.store.units })
	monthly("Their price", "$%.2f", func(u usage) float64 { return u.store.units * dollarsPerUnit })
	monthly("Store MB written", "%.0f", func(u usage) float64 { return megabytes(u.store.bytesWritten) })
	// Each message is sent, received and completed.
	monthly("Service Bus operations", "%.0f", func(u usage) float64 { return 3 * float64(u.messages) })
	monthly("Azure calls", "%.0f", func(u usage) float64 { return float64(u.calls.Total()) })
	atMost(t, "the request units of an idle month over those of the creation", ratio, 25)
}
