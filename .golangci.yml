version: "2"

run:
  # As in the Makefile, so that the linters share its build cache.
  build-tags: [integration, netgo, osusergo, remove_all_sd, enable_kubernetes_sd, enable_dns_sd, enable_consul_sd]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        components-meet-in-pipelines:
          files: ["**/receiver/**", "**/processor/**", "**/exporter/**", "**/extension/**", "!$test"]
          deny:
            - {pkg: github.com/fresnel/fresnel/receiver, desc: components never import one another}
            - {pkg: github.com/fresnel/fresnel/processor, desc: components never import one another}
            - {pkg: github.com/fresnel/fresnel/exporter, desc: components never import one another}
            - {pkg: github.com/fresnel/fresnel/extension, desc: components never import one another}
          # Each component's generated metadata, which Go already hides from the others.
          allow:
            - github.com/fresnel/fresnel/receiver/fluentforwardreceiver/internal
            - github.com/fresnel/fresnel/processor/checksumprocessor/internal
            - github.com/fresnel/fresnel/processor/policyprocessor/internal
            - github.com/fresnel/fresnel/processor/schemaevolutionprocessor/internal
            - github.com/fresnel/fresnel/processor/spoolprocessor/internal
            - github.com/fresnel/fresnel/processor/throttleprocessor/internal
            - github.com/fresnel/fresnel/exporter/parquetexporter/internal
            - github.com/fresnel/fresnel/exporter/kafkaexporter/internal
            - github.com/fresnel/fresnel/exporter/notifyexporter/internal
            - github.com/fresnel/fresnel/exporter/opensearchexporter/internal
            - github.com/fresnel/fresnel/receiver/kafkareceiver/internal
            - github.com/fresnel/fresnel/receiver/keeperreceiver/internal
            - github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal
            - github.com/fresnel/fresnel/receiver/sqlalertreceiver/internal
            - github.com/fresnel/fresnel/receiver/tableprofilerreceiver/internal
            - github.com/fresnel/fresnel/receiver/workflowguardreceiver/internal
            - github.com/fresnel/fresnel/extension/admissionextension/internal
            - github.com/fresnel/fresnel/extension/stateextension/internal
            - github.com/fresnel/fresnel/extension/lakeupkeepextension/internal
            - github.com/fresnel/fresnel/extension/consoleextension/internal
          list-mode: lax
        only-query-links-duckdb:
          files: ["$all", "!**/internal/query/**"]
          deny:
            - {pkg: github.com/duckdb, desc: DuckDB needs cgo; go through internal/query}
        only-readers-need-cgo:
          files: ["$all", "!**/internal/query/**", "!**/internal/querypool/**", "!**/internal/cli/querycmd/**", "!**/internal/cli/lakecmd/**", "!**/consoleextension/**"]
          deny:
            - {pkg: github.com/fresnel/fresnel/internal/query, desc: every other package builds without cgo}
          allow: [github.com/fresnel/fresnel/internal/querypool, github.com/fresnel/fresnel/internal/query/reports]
          list-mode: lax
        one-home-for-object-stores:
          files: ["$all", "!**/internal/lake/store/**", "!$test"]
          deny:
            - {pkg: gocloud.dev, desc: go through internal/lake/store}
  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      - {path: ^distro/, text: package-comments} # it is in the generated main.go

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fresnel/fresnel]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
