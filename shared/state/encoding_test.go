package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"testing"

	"github.com/underlay/underlay/shared/plan"
	"github.com/underlay/underlay/shared/resource"
)

func tables(n int) (pieces []resource.Piece) {
	for i := range n {
		p := table
		p.Key, p.ID = resource.Key(fmt.Sprint("route-table/", i)), resource.ID(fmt.Sprint("/", i))
		pieces = append(pieces, p)
	}
	return pieces
}

func clusterOfTables(n int) *Cluster {
	c := NewCluster("shop")
	accept(c, 1, tables(n)...)
	c.Accept(Group{arrive(c, 2, adding("gpu"))}, plan.Plan{Pieces: tables(n)}, epoch)
	return c
}

// reread stores a cluster and reads it again, as a new process would, and fails unless it comes back the same.
func reread(t *testing.T, c *Cluster) (*Cluster, []byte) {
	t.Helper()
	body, err := Encode(c)
	if err != nil {
		t.Fatal(err)
	}
	read, err := Decode[Cluster](body)
	if err != nil {
		t.Fatal(err)
	}
	if want, _ := json.Marshal(c); !bytes.Equal(Unpacked(body), want) {
		t.Fatalf("stored\n%s\nand read\n%s", want, Unpacked(body))
	}
	return read, body
}

func TestThePlanIsPackedAgainOnlyWhenItChanges(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(c *Cluster)
		repacks bool
	}{
		"a lease":               {func(c *Cluster) { acquireLease(t, c, c.Pieces[0].Desired.Key, resource.Change{}) }, false},
		"an unannounced pool":   {func(c *Cluster) { c.Pools[0].Unannounced = []string{"gpu-1"} }, false},
		"a request that waits":  {func(c *Cluster) { arrive(c, 3, adding("web")) }, false},
		"a few dropped pieces":  {func(c *Cluster) { c.Pieces = c.Pieces[5:] }, false},
		"mostly dropped pieces": {func(c *Cluster) { c.Pieces = c.Pieces[15:] }, true},
		"a further piece":       {func(c *Cluster) { accept(c, 3, tables(21)...) }, true},
		"protection":            {func(c *Cluster) { c.Layout.Protect = true }, true},
		"a new key":             {func(c *Cluster) { c.rekey(c.Pieces[3]) }, true},
		"a pool's tombstone":    {func(c *Cluster) { arrive(c, 3, removing("web")) }, true},
		"a deletion":            {func(c *Cluster) { arrive(c, 3, deleting(false)) }, true},
		"a kept range": {func(c *Cluster) {
			c.Pieces[0].Known.Made, c.Pieces[0].Orphan, c.Pieces[0].FormerReservations = true, true, []resource.Reservation{block}
			c.dropOrphans(epoch)
		}, true},
	} {
		c, _ := reread(t, clusterOfTables(20))
		before := c.packed
		test.change(c)
		_, body := reread(t, c)
		if repacked := c.packed != before; repacked != test.repacks {
			t.Errorf("%s: packed again: %v", name, repacked)
		}
		if next, err := DecodeCluster(body, c.packed); err != nil || next.packed != c.packed {
			t.Errorf("%s: a plan that was known was decoded again: %v", name, err)
		}
	}
}

func TestPackingNeverMakesADocumentLarger(t *testing.T) {
	c, random := clusterOfTables(1), rand.New(rand.NewPCG(1, 1))
	var noise []byte
	for range 50_000 {
		noise = append(noise, byte('?'+random.IntN('~'-'?')))
	}
	c.Request.Location = string(bytes.ReplaceAll(noise, []byte(`\`), []byte("0")))
	if _, body := reread(t, c); len(body) > Size(c) {
		t.Errorf("%d bytes are stored as %d", Size(c), len(body))
	}
}

func TestALargeClusterIsCompressedAndStillHasItsSummaryInPlain(t *testing.T) {
	c := clusterOfTables(400)
	c.StoreSummary()
	read, body := reread(t, c)
	if len(body) > Size(c)/8 || read.Bytes() < minCompressedBytes {
		t.Errorf("%d bytes are stored as %d, and count as %d", Size(c), len(body), read.Bytes())
	}
	if brief, err := Decode[Summarized[Listing]](body); err != nil || brief.Summary.Counts.Pieces != 400 {
		t.Errorf("the summary is %+v: %v", brief, err)
	}
	_, err := Decode[Cluster](regexp.MustCompile(`("rest":"[^"]{80})[^"]*"`).ReplaceAll(body, []byte(`$1"`)))
	if refusal, ok := errors.AsType[*FormatError](err); !ok || refusal.Damage == "" {
		t.Errorf("cut short: %v", err)
	}
}

func TestADamagedPlanIsRefused(t *testing.T) {
	_, body := reread(t, clusterOfTables(20))
	for pattern, replacement := range map[string]string{
		`,"plan":"[^"]*"`:          ``,
		`"plan":"....`:             `"plan":"AAAA`,
		`("plan":"[^"]{80})[^"]*"`: `$1"`,
		`"key":"route-table/7"`:    `"key":"route-table/77"`,
	} {
		_, err := Decode[Cluster](regexp.MustCompile(pattern).ReplaceAll(body, []byte(replacement)))
		if refusal, ok := errors.AsType[*FormatError](err); !ok || refusal.Damage == "" {
			t.Errorf("with %s as %q: %v", pattern, replacement, err)
		}
	}
}

func TestALargeLedgerIsCompressedAndComesBackWhole(t *testing.T) {
	l := NewLedger(resource.VNetRanges)
	l.Complete, l.Releases = true, 7
	for i := range 500 {
		l.Reserve(fmt.Sprint("c", i), 1, []resource.Reservation{block}, epoch)
	}
	plain, _ := json.Marshal(l)
	body, err := Encode(l)
	if err != nil || len(body) > len(plain)/2 || !bytes.Equal(UnpackedLedger(body), plain) {
		t.Fatalf("%d bytes are stored as %d: %v", len(plain), len(body), err)
	}
	if read, err := Decode[Ledger](body); err != nil || !reflect.DeepEqual(read, l) {
		t.Errorf("read %+v: %v", read, err)
	}

	cut, _ := json.Marshal(storedLedger{*NewLedger(l.Scope), compress([]byte("shop 1 0 owns - subn"))})
	if _, err := Decode[Ledger](cut); err == nil {
		t.Error("a ledger that ends in the middle of a line was read")
	}

	l.Reserve("odd", 1, []resource.Reservation{{Name: "a\nb 1 0 owns - c"}}, epoch)
	body, _ = Encode(l)
	if read, err := Decode[Ledger](body); err != nil || !reflect.DeepEqual(read, l) {
		t.Errorf("a name with a line break was not read back: %v", err)
	}
}

// The fixtures of whole installations are exports, which are plain. These files have the two forms that a store holds:
// with the plan compressed, and with the rest too. Like those fixtures, they are never rewritten.
func TestAClusterThatFormat2CompressedIsRead(t *testing.T) {
	for _, n := range []int{20, 400} {
		body, err := os.ReadFile(fmt.Sprintf("testdata/format-2-%d-tables.json", n))
		if err != nil {
			t.Fatal(err)
		}
		read, err := Decode[Cluster](body)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := json.Marshal(read.Pieces)
		want, _ := json.Marshal(clusterOfTables(n).Pieces)
		if !bytes.Equal(got, want) || read.Request == nil {
			t.Errorf("%d tables were read as %.300s", n, got)
		}
	}
}

func TestALedgerThatFormat2CompressedIsRead(t *testing.T) {
	l, err := Decode[Ledger]([]byte(`{"format":2,"scope":"pool:default","complete":true,"releases":7,"rest":` +
		`"H4sIAAAAAAAAAyXKTQqAIBAG0L2n+E5g86NZx0kYCAKNJun6LXzr52e/oeBSRHNeidC/5mCKHCnSwjvKoYlTkuDzEobbLLLNJLhGtafZax5+kvqZsVMAAAA="}`))
	plain, _ := json.Marshal(l)
	const want = `{"format":2,"scope":"pool:default","reservations":["shop 3 1772355600 owns 10.1.0.0/19 7a341442",` +
		`"shop 3 0 uses 10.128.0.0/12 kubernetes"],"complete":true,"releases":7}`
	if err != nil || string(plain) != want {
		t.Errorf("read %s: %v", plain, err)
	}
}
