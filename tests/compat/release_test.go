package compat

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var (
	releaseBinary = flag.String("release", "", "the absolute path of the release's binary")
	currentBinary = flag.String("current", "", "the absolute path of this tree's binary")
	writeFixtures = flag.Bool("write-fixtures", false, "replace the fixtures in testdata with those that the release makes")
)

// A program is one of the two binaries, on a state folder and its built-in simulator.
type program struct {
	t           *testing.T
	binary, dir string
}

func programs(t *testing.T) (release, current program) {
	if *releaseBinary == "" || *currentBinary == "" {
		t.Skip("this needs the release's binary, and runs under `make compat`")
	}
	dir := t.TempDir()
	return program{t, *releaseBinary, dir}, program{t, *currentBinary, dir}
}

func (p program) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), p.binary, append(args, "--state", p.dir)...)
	cmd.Env = []string{}
	return cmd
}

func (p program) run(args ...string) string {
	p.t.Helper()
	out, err := p.command(args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %v: %v\n%s", p.binary, args, err, out)
	}
	return string(out)
}

// killDuringApply kills an apply once it has created a public IP, when slower pieces are still being written.
func (p program) killDuringApply(file string) {
	cmd := p.command("apply", file)
	progress := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	for progress.Scan() {
		if strings.Contains(progress.Text(), "public-ip") {
			check(cmd.Process.Kill())
			break
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		p.t.Fatalf("apply ended before it was killed: %v", err)
	}
}

func TestFixturesThatTheReleaseMakesNowAreTakenOver(t *testing.T) {
	root := t.TempDir()
	if *writeFixtures {
		root = "testdata"
	}
	for _, f := range fixtures {
		release, _ := programs(t)
		for _, cluster := range f.finished {
			release.run("apply", requestFile(cluster))
		}
		release.run("state", "export", filepath.Join(release.dir, exportFile))
		if f.killed != "" {
			release.killDuringApply(requestFile(f.killed))
		}
		f.pack(release.dir, root)
	}
	testTakeOver(t, root)
}

func (f fixture) pack(dir, root string) {
	check(os.MkdirAll(filepath.Join(root, f.name), 0o750))
	for _, name := range f.files {
		var packed bytes.Buffer
		w := must(gzip.NewWriterLevel(&packed, gzip.BestCompression))
		w.ModTime = time.Now()
		must(w.Write(must(os.ReadFile(filepath.Join(dir, name)))))
		check(w.Close())
		check(os.WriteFile(filepath.Join(root, f.name, name+".gz"), packed.Bytes(), 0o600))
	}
}

func TestManifestsThatNowImplyMoreKeepWhatTheReleaseBuilt(t *testing.T) {
	for _, cluster := range []string{"kamaji", "adopting"} {
		release, current := programs(t)
		release.run("apply", requestFile(cluster))
		if out := current.run("apply", requestFile(cluster), "--json"); !strings.Contains(out, `"writes": 0`) {
			t.Errorf("the manifest of %s made writes:\n%s", cluster, out)
		}
	}
}

func TestAnUnchangedManifestStillPassesTheCheck(t *testing.T) {
	release, current := programs(t)
	release.run("apply", requestFile("kamaji"))
	current.run("plan", "--check", requestFile("kamaji"))
}

func TestTheReleaseRefusesWhatThisTreeHasRewritten(t *testing.T) {
	release, current := programs(t)
	release.run("apply", requestFile("shop"))
	current.run("status", "shop")
	release.run("status", "shop") // reading has rewritten nothing

	current.run("delete", "shop", "--pool", "batch")
	export := filepath.Join(t.TempDir(), exportFile)
	current.run("state", "export", export)
	stateBefore, azureBefore := current.run("state", "export"), current.run("simulator", "list")

	emptyFolder := program{t, release.binary, t.TempDir()}
	for _, cmd := range []*exec.Cmd{
		release.command("status", "shop"),
		release.command("apply", requestFile("shop")),
		release.command("drift", "shop", "--repair"),
		release.command("delete", "shop"),
		emptyFolder.command("state", "import", export),
	} {
		out, err := cmd.CombinedOutput()
		t.Logf("%s: %s", cmd.Args[1], bytes.TrimSpace(out))
		if err == nil || !bytes.Contains(out, []byte("format")) {
			t.Errorf("%v was not refused for its format: %v", cmd.Args, err)
		}
	}
	if current.run("state", "export") != stateBefore || current.run("simulator", "list") != azureBefore {
		t.Error("the release has changed the state or Azure")
	}
}
