# The full distribution. `make generate` turns this into distro/fresnel.
# go.mod decides the versions; a test keeps the ones written here equal to it.
dist:
  name: fresnel
  description: Fresnel lands telemetry in a Parquet lake and can show that nothing was lost.
  module: github.com/fresnel/fresnel/distro/fresnel
  output_path: ./distro/fresnel

receivers:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/fluentforwardreceiver
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/kafkareceiver
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/keeperreceiver
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/scheduledimportreceiver
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/sqlalertreceiver
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/tableprofilerreceiver
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/receiver/workflowguardreceiver
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/hostmetricsreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/prometheusreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/syslogreceiver v0.165.0

processors:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/checksumprocessor
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/policyprocessor
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/schemaevolutionprocessor
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/spoolprocessor
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/processor/throttleprocessor
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/k8sattributesprocessor v1.4.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/redactionprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/resourceprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor v0.165.0

exporters:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/exporter/parquetexporter
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/exporter/kafkaexporter
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/exporter/notifyexporter
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/exporter/opensearchexporter
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/loadbalancingexporter v0.164.1
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.165.0

connectors:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/countconnector v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/routingconnector v0.163.0

extensions:
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/extension/admissionextension
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/extension/consoleextension
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/extension/lakeupkeepextension
  - gomod: github.com/fresnel/fresnel v0.0.0
    import: github.com/fresnel/fresnel/extension/stateextension
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/basicauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/oidcauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/pprofextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/httpsprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0
