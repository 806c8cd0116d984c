package lifecycle

import (
	"bytes"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/underlay/underlay/shared/engine"
	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/local/armsim"
	"github.com/underlay/underlay/shared/state"
	"github.com/underlay/underlay/tests/rig"
)

var (
	writeFixture = flag.Bool("write-fixture", false, "write the fixture of the current format, from its .yaml file")
	force        = flag.Bool("force", false, "with -write-fixture: replace one that exists, which is right only before its format is released")

	hub           = rig.ID("hub", "virtualNetworks/hub")
	storage       = rig.Group("hub") + "/providers/Microsoft.Storage/storageAccounts/backups"
	foreignSubnet = rig.ID("retained", "virtualNetworks/retained-vnet/subnets/theirs")
)

const azureFile = "azure.db"

func TestWriteFixture(t *testing.T) {
	f := fixture(state.Format)
	if !*writeFixture {
		t.Skip("this writes testdata, and runs only with -write-fixture")
	}
	if _, err := os.Stat(f.state()); err == nil && !*force {
		t.Fatalf("%s exists, and later releases must open it as it is: raise state.Format, or add -force", f.state())
	}
	run(t, rig.Options{}, func(s *site) {
		dir := s.t.TempDir()
		s.Azure = openAzure(s, dir)
		must(engine.Identify(s.t.Context(), s.Store, rig.Installation, "simulator"))
		leaveWorkInFlight(s, f.requests(s))
		s.Must(s.Close(), s.Azure.Close())

		var export bytes.Buffer
		must(engine.Export(s.t.Context(), s.Store, &export))
		s.Must(os.WriteFile(f.state(), export.Bytes(), 0o600), os.WriteFile(f.azure(), dumpAzure(s, dir), 0o600))
	})
}

func leaveWorkInFlight(s *site, requests []events.Request) {
	named := func(name string) events.Request {
		return requests[slices.IndexFunc(requests, func(r events.Request) bool {
			cluster, pool := r.Names()
			return pool == name || (pool == "" && cluster == name)
		})]
	}
	w := s.restart()
	s.SeedVNet("hub", "hub", "10.250.0.0/16")
	s.Must(s.Azure.Put(storage, `{"location":"westeurope"}`))

	s.Apply("kind: Cluster\nname: retained\ntype: aks\nvnet: {cidrBlocks: [10.60.0.0/16]}")
	s.Apply("kind: Cluster\nname: kept\ntype: aks")
	s.Must(s.Azure.Put(foreignSubnet, `{"properties":{"addressPrefix":"10.60.255.0/24"}}`))
	s.Do(rig.Deletion("retained"), keeping(rig.Deletion("kept")))

	s.Do(named("shop"), named("managed"))
	s.Apply(pool("removed"))
	s.Apply(pool("blocked"))
	s.Do(rig.Removal("shop", "removed"))
	s.Must(s.Azure.AddNIC(machine, subnetOf("blocked")))
	s.blocked(rig.Removal("shop", "blocked"), machine)
	s.Azure.Fail(armsim.Fault{IDSuffix: subnetOf("failed"), Code: "RequestDisallowedByPolicy", Status: http.StatusForbidden})
	s.ask(named("failed"), events.TypeRunFailed)

	s.start(named("waiting"))
	s.Azure.Fail(armsim.Fault{IDSuffix: subnetOf("in-doubt")})
	s.start(named("in-doubt"))
	w.refuseSend.set(func(m engine.Message) bool { return m.Type == events.TypePoolReady })
	s.start(named("owed"))
	s.start(named("running"))
	s.pass(1500 * time.Millisecond) // The last pool waits a second for others to batch with, and is then being written.
}

func openAzure(s *site, dir string) *armsim.Simulator {
	azure := must(armsim.Open(dir, armsim.Options{Delays: armsim.MeasuredDelays()}))
	s.t.Cleanup(func() { _ = azure.Close() })
	return azure
}

// An entry is one value of the simulator's file, which a fixture keeps as text.
type entry struct {
	Bucket string          `json:"bucket"`
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value"`
}

func dumpAzure(s *site, dir string) []byte {
	db := must(bolt.Open(filepath.Join(dir, azureFile), 0o600, nil))
	var text bytes.Buffer
	s.Must(db.View(func(tx *bolt.Tx) error {
		return tx.ForEach(func(name []byte, bucket *bolt.Bucket) error {
			return bucket.ForEach(func(key, value []byte) error {
				return json.NewEncoder(&text).Encode(entry{string(name), string(key), value})
			})
		})
	}), db.Close())
	return text.Bytes()
}

func restoreAzure(s *site, path string) (dir string) {
	dir = s.t.TempDir()
	db := must(bolt.Open(filepath.Join(dir, azureFile), 0o600, nil))
	s.Must(db.Update(func(tx *bolt.Tx) error {
		for line := range bytes.Lines(must(os.ReadFile(path))) {
			e := parse[entry](line)
			s.Must(must(tx.CreateBucketIfNotExists([]byte(e.Bucket))).Put([]byte(e.Key), e.Value))
		}
		return nil
	}), db.Close())
	return dir
}
