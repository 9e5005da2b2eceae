version: "2"

run:
  allow-parallel-runners: true
  build-tags: [spark]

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
    - unparam
    - usestdlibvars

  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
        - (*github.com/jackc/pgx/v5.Conn).Close
        - (*github.com/jackc/pgx/v5/pgconn.PgConn).Close

    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports run cmd -> ingest -> {objstore, manifest, loader} -> sql.
    # Tests may reach further, to set up what they check.
    depguard:
      rules:
        command:
          files: ["**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/orderly/orderly/objstore, desc: the command goes through ingest}
            - {pkg: github.com/orderly/orderly/manifest, desc: the command goes through ingest}
            - {pkg: github.com/orderly/orderly/loader, desc: the command goes through ingest}
        objstore:
          files: ["**/objstore/**", "!$test"]
          deny:
            - {pkg: github.com/orderly/orderly/ingest, desc: ingest imports objstore}
            - {pkg: github.com/orderly/orderly/manifest, desc: only ingest joins the two}
            - {pkg: github.com/orderly/orderly/loader, desc: only ingest joins the two}
        manifest:
          files: ["**/manifest/**", "!$test"]
          deny:
            - {pkg: github.com/orderly/orderly/ingest, desc: ingest imports manifest}
            - {pkg: github.com/orderly/orderly/objstore, desc: only ingest joins the two}
            - {pkg: github.com/orderly/orderly/loader, desc: only ingest joins the two}
        loader:
          files: ["**/loader/**", "!$test"]
          deny:
            - {pkg: github.com/orderly/orderly/ingest, desc: ingest imports loader}
            - {pkg: github.com/orderly/orderly/objstore, desc: only ingest joins the two}
            - {pkg: github.com/orderly/orderly/manifest, desc: only ingest joins the two}
        sql:
          files: ["**/sql/**", "!$test"]
          deny:
            - {pkg: github.com/orderly/orderly, desc: sql is a leaf}
        production:
          files: ["$all", "!$test", "!**/internal/dev/bench/**", "!**/internal/dev/testrig/**"]
          deny:
            - {pkg: github.com/orderly/orderly/internal/dev/testrig, desc: the rig is for tests and the benchmark}

  exclusions:
    rules:
      # A deferred Close is for what was only read. Code that writes checks Close itself.
      - linters: [errcheck]
        source: '^\s*defer [\w.]+\.Close\(\)'

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
