package cli

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/underlay/underlay/shared/web/api"
)

func TestADeployedInstallationIsKnownByItsNameAndItsHost(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"version": "dev", "installation": "underlay"}`))
	}))
	t.Cleanup(server.Close)
	client, err := api.NewClient(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	// Only the client is asked, so the flag's address is never called.
	for flag, want := range map[string]string{
		"https://Staging.example/api": "the installation underlay at staging.example",
		"http://localhost:7071":       "the installation underlay",
	} {
		got, err := (&cli{globals: globals{api: flag}}).identify(t.Context(), installation{Backend: client})
		if err != nil || got.String() != want {
			t.Errorf("%s is %q (%v), want %q", flag, got, err, want)
		}
	}
}
