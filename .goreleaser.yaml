version: 2
project_name: hermes-sh

before:
  hooks:
    - go run ./packaging generated

builds:
  - &program
    id: hermes-sh
    main: ./cmd/hermes-sh
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/hermes-sh/hermes-sh/cmd/hermes-sh/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: hermes-sh-connect
    main: ./cmd/hermes-sh-connect
    binary: hermes-sh-connect

archives:
  - files:
      - LICENSE
      - README.md
      - docs/*
      - {src: generated/man/*.1, dst: man}
      - {src: generated/completions/*, dst: completions}

nfpms:
  - formats: [deb, rpm]
    section: shells
    license: MIT
    maintainer: The hermes-sh authors <hermes-sh@example.org>
    description: |-
      shell wrapper that judges each command before it runs
      It blocks the catastrophic, asks about the dangerous, and saves what is about
      to be destroyed so that it can be rolled back.
    recommends: [git]
    suggests: [bash-completion, bubblewrap]
    contents:
      - {src: generated/man/*.1.gz, dst: /usr/share/man/man1}
      - {src: generated/completions/hermes-sh.bash, dst: /usr/share/bash-completion/completions/hermes-sh}
      - {src: generated/completions/hermes-sh.fish, dst: /usr/share/fish/vendor_completions.d/hermes-sh.fish}
      - {src: generated/completions/_hermes-sh, dst: /usr/share/zsh/vendor-completions/_hermes-sh, packager: deb}
      - {src: generated/completions/_hermes-sh, dst: /usr/share/zsh/site-functions/_hermes-sh, packager: rpm}
      - {src: LICENSE, dst: /usr/share/doc/hermes-sh/copyright}
      - {src: docs/*, dst: /usr/share/doc/hermes-sh}
    scripts:
      postinstall: packaging/scripts/register.sh
      preremove: packaging/scripts/unregister.sh

changelog:
  disable: true

release:
  github: {owner: hermes-sh, name: hermes-sh}
