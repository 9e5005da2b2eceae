version: 2
project_name: orderly

builds:
  - main: ./cmd/orderly
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    # No paths or clock readings, so that a commit always builds the same binary.
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, orderly.schema.json]

checksum:
  name_template: checksums.txt
