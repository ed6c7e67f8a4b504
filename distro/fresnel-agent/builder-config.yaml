# The edge distribution: only what a sidecar or a DaemonSet needs, and no cgo.
dist:
  name: fresnel-agent
  description: Fresnel's edge collector, for sidecars and DaemonSets.
  module: github.com/fresnel/fresnel/distro/fresnel-agent
  output_path: ./distro/fresnel-agent

receivers:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/fluentforwardreceiver
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/keeperreceiver
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/hostmetricsreceiver v0.165.0

processors:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/checksumprocessor
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/spoolprocessor
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/throttleprocessor
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/k8sattributesprocessor v1.4.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/resourceprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor v0.165.0

exporters:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/exporter/notifyexporter
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0

connectors:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/routingconnector v0.163.0

extensions:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/extension/admissionextension
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/extension/stateextension
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/pprofextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/httpsprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0
