package cli

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/underlay/underlay/shared/input"
	"github.com/underlay/underlay/shared/input/schema"
	"github.com/underlay/underlay/shared/shell"
)

// schemaFile is named by the template's first line. A copy beside the request works offline, and matches this release.
const schemaFile = "underlay.schema.json"

//go:embed init.yaml
var requestTemplate string

type initDocument struct {
	File    string `json:"file,omitempty"`
	Request string `json:"request"`
}

func (c *cli) initCommand() *cobra.Command {
	var name, subscription, location string
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented request to start from",
		Long: "Writes FILE (default cluster.yaml; - is standard output), and beside it a schema for editors. " +
			"It overwrites nothing.",
		Example: `  underlay init
  underlay init shop.yaml --name shop --subscription "$(az account show --query id -o tsv)" --location northeurope`,
		Args: argCount(0, 1),
		RunE: c.action(func(_ context.Context, args []string) error {
			values := strings.NewReplacer(
				"NAME", yamlText(name), "SUBSCRIPTION", yamlText(subscription), "LOCATION", yamlText(location))
			return c.init(cmp.Or(optionalArg(args), "cluster.yaml"), []byte(values.Replace(requestTemplate)))
		}, flagAPI),
	}
	cmd.Flags().StringVar(&name, "name", "demo", "the cluster's `NAME`")
	cmd.Flags().StringVar(&subscription, "subscription", "00000000-0000-0000-0000-000000000001", "the subscription's `ID`")
	cmd.Flags().StringVar(&location, "location", defaultRegion, "the `REGION`")
	return cmd
}

func (c *cli) init(path string, request []byte) error {
	if _, err := input.Read([]input.File{{Name: path, Data: request}}, input.Options{}); err != nil {
		return err
	}
	if path == "-" {
		if c.json {
			return c.emit(initDocument{Request: string(request)})
		}
		return c.print(request)
	}
	editorSchema, err := schema.JSON("request")
	if err != nil {
		return err
	}
	err = createFile(path, request)
	if errors.Is(err, fs.ErrExist) {
		return usage("%s is already there, and init overwrites nothing\nname another file", path)
	}
	if err != nil {
		return err
	}
	err = createFile(filepath.Join(filepath.Dir(path), schemaFile), editorSchema)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return c.finish(exitOK, initDocument{path, string(request)}, func() {
		c.out.Say("Wrote " + path + ". `underlay plan " + shell.Quote(path) + "` shows what it would build.")
	})
}

var bareWord = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

// yamlText quotes a flag's value where YAML would otherwise not read it as one string.
func yamlText(s string) string {
	if bareWord.MatchString(s) && s != "null" {
		return s
	}
	return strconv.Quote(s)
}
