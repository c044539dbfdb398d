version: 2
project_name: tmpolicy

builds:
  - &build
    id: tmpolicy
    main: ./cmd/tmpolicy
    binary: tmpolicy
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    # A hook replaces a daemon whose program is older, by this time.
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
  - <<: *build
    id: tmpolicy-hook
    main: ./cmd/tmpolicy-hook
    binary: tmpolicy-hook

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, CHANGELOG.md, docs, examples]

changelog:
  disable: true
