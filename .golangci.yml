version: "2"
linters:
  enable: [errorlint, misspell, nolintlint, unconvert]
  settings:
    errcheck:
      # Closing what was only read, and printing to a terminal or a string.
      exclude-functions:
        - (*os.File).Close
        - (net.Conn).Close
        - golang.org/x/sys/unix.Close
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      # Some conversions are needed on one system only.
      allow-unused: true
      require-explanation: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
