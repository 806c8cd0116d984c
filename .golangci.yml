version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Nothing useful can be done when the terminal or a closed connection refuses a write.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        production:
          files:
            - "**/handlers/*.go"
            - "**/shared/app/*.go"
            - "**/shared/azure/**"
            - "!$test"
          deny:
            - pkg: github.com/underlay/underlay/shared/local
              desc: production code never depends on the embedded stack
        pure:
          files:
            - "**/shared/spec/**"
            - "**/shared/events/**"
            - "**/shared/input/**"
            - "**/shared/resource/**"
            - "**/shared/plan/**"
            - "**/shared/state/**"
            - "**/shared/outputs/**"
            - "**/shared/engine/**"
            - "!$test"
          deny:
            - pkg: github.com/Azure/azure-sdk-for-go
              desc: only the adapters talk to Azure
        resource:
          list-mode: lax
          files: ["**/shared/resource/**", "!$test"]
          allow:
            - github.com/underlay/underlay/shared/spec
          deny:
            - pkg: github.com/underlay/underlay
              desc: see the layers in docs/architecture.md
        formats:
          list-mode: lax
          files: ["**/shared/input/document/**", "**/shared/input/capi/**", "**/shared/input/giantswarm/**", "!$test"]
          allow:
            - github.com/underlay/underlay/shared/spec
            - github.com/underlay/underlay/shared/resource
            - github.com/underlay/underlay/shared/spelling
            - github.com/underlay/underlay/shared/input/document
            - github.com/underlay/underlay/shared/input/capi
          deny:
            - pkg: github.com/underlay/underlay
              desc: see the layers in docs/architecture.md
        plan:
          list-mode: lax
          files: ["**/shared/plan/**", "!$test"]
          allow:
            - github.com/underlay/underlay/shared/spec
            - github.com/underlay/underlay/shared/shell
            - github.com/underlay/underlay/shared/resource
            - github.com/underlay/underlay/shared/spelling
            - github.com/underlay/underlay/shared/plan
          deny:
            - pkg: github.com/underlay/underlay
              desc: see the layers in docs/architecture.md
        state:
          list-mode: lax
          files: ["**/shared/state/**", "**/shared/outputs/**", "!$test"]
          allow:
            - github.com/underlay/underlay/shared/spec
            - github.com/underlay/underlay/shared/events
            - github.com/underlay/underlay/shared/shell
            - github.com/underlay/underlay/shared/resource
            - github.com/underlay/underlay/shared/plan
            - github.com/underlay/underlay/shared/outputs
          deny:
            - pkg: github.com/underlay/underlay
              desc: see the layers in docs/architecture.md
        engine:
          list-mode: lax
          files: ["**/shared/engine/**", "!$test"]
          allow:
            - github.com/underlay/underlay/shared/spec
            - github.com/underlay/underlay/shared/events
            - github.com/underlay/underlay/shared/shell
            - github.com/underlay/underlay/shared/resource
            - github.com/underlay/underlay/shared/plan
            - github.com/underlay/underlay/shared/outputs
            - github.com/underlay/underlay/shared/state
            - github.com/underlay/underlay/shared/engine
          deny:
            - pkg: github.com/underlay/underlay
              desc: see the layers in docs/architecture.md
        kinds:
          list-mode: lax
          files: ["**/shared/azure/kinds/**", "**/shared/azure/arm/**", "!$test"]
          allow:
            - github.com/underlay/underlay/shared/spec
            - github.com/underlay/underlay/shared/resource
            - github.com/underlay/underlay/shared/azure/arm
            - github.com/underlay/underlay/shared/loopback
          deny:
            - pkg: github.com/underlay/underlay
              desc: see the layers in docs/architecture.md
        simulator:
          files: ["**/shared/local/armsim/*.go", "!$test"]
          deny:
            - pkg: github.com/underlay/underlay
              desc: the simulator shares no code with what it checks
formatters:
  enable:
    - gofmt
    - goimports
