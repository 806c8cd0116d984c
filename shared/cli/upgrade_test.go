package cli

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/underlay/underlay/shared/events"
	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/spec"
	"github.com/underlay/underlay/shared/web/api"
)

func TestAnOlderInstallationsUnknownFieldAdvisesAnUpgrade(t *testing.T) {
	// This is how the first release answers.
	refusal := spec.Problems{{
		Path: "namespace", Position: "body:1:330", Message: "unknown field", Remedy: "the fields here are: kind, name",
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		api.WriteError(w, refusal)
	}))
	t.Cleanup(server.Close)
	client, err := api.NewClient(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	request := input.Request{Request: events.Request{Cluster: &spec.Cluster{Name: "shop", Namespace: "team"}}}

	_, err = installation{Backend: client}.preview(t.Context(), asEvents([]input.Request{request}))
	planned, _ := errors.AsType[spec.Problems](err)
	sent := answer{ResultData: events.ResultData{Problems: spec.Problems{{Path: "namespace", Message: "unknown field"}}}}
	sent.addRequest(request)

	for command, problems := range map[string]spec.Problems{"plan": planned, "publish": sent.Problems} {
		if text := problems.Error(); !strings.Contains(text, "upgrade the installation first") || strings.Contains(text, "body:") {
			t.Errorf("%s says: %s", command, text)
		}
	}
}
