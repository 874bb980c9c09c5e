version: "2"
linters:
  enable: [depguard, errorlint, misspell, nolintlint, unconvert]
  settings:
    depguard:
      # Imports point down the list in docs/architecture.md.
      rules:
        below-the-ways-in:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/hermes-sh/hermes-sh/cmd, desc: it is a higher layer}
            - {pkg: github.com/hermes-sh/hermes-sh/interceptor, desc: it is a higher layer}
        policy:
          files: ["${base-path}/internal/decide/policy/*.go", "!$test"]
          deny:
            - {pkg: github.com/hermes-sh/hermes-sh/internal/guard, desc: it is a higher layer}
            - {pkg: os, desc: the policy is a pure function}
            - {pkg: io, desc: the policy is a pure function}
            - {pkg: net, desc: the policy is a pure function}
            - {pkg: time, desc: the policy is a pure function}
            - {pkg: syscall, desc: the policy is a pure function}
            - {pkg: path/filepath, desc: the policy is a pure function}
            - {pkg: golang.org/x/sys, desc: the policy is a pure function}
            - {pkg: github.com/hermes-sh/hermes-sh/prompt, desc: the policy is a pure function}
            - {pkg: github.com/hermes-sh/hermes-sh/internal/ask, desc: the policy is a pure function}
            - {pkg: github.com/hermes-sh/hermes-sh/snapshot, desc: the policy is a pure function}
        steps:
          files: ["${base-path}/internal/{gather,ask,record,save,instance,judgement}/**", "!$test"]
          deny:
            - {pkg: github.com/hermes-sh/hermes-sh/internal/guard, desc: it is a higher layer}
        below-record:
          files: ["${base-path}/internal/{gather,decide,ask,instance,judgement}/**", "!$test"]
          deny:
            - {pkg: github.com/hermes-sh/hermes-sh/internal/record$, desc: it is a higher layer}
            - {pkg: github.com/hermes-sh/hermes-sh/internal/save, desc: it is a higher layer}
        parts:
          files: ["${base-path}/internal/{gather,ask,record}/*/**", "${base-path}/internal/decide/protect/**", "!$test"]
          deny:
            - {pkg: github.com/hermes-sh/hermes-sh/internal/guard, desc: it is a higher layer}
            - {pkg: github.com/hermes-sh/hermes-sh/internal/instance, desc: it is a higher layer}
            - {pkg: github.com/hermes-sh/hermes-sh/internal/judgement, desc: it is a higher layer}
            - {pkg: github.com/hermes-sh/hermes-sh/internal/decide/policy, desc: it is a higher layer}
        programs:
          files: ["${base-path}/classify/internal/{programs,effects,vfs,rules,where,intent,gitrepo}/*.go", "!$test"]
          deny:
            - {pkg: github.com/hermes-sh/hermes-sh/classify/internal/interp, desc: a handler sees only its Process}
        sandbox:
          list-mode: lax
          files: ["${base-path}/internal/sandbox/**", "!$test"]
          deny: [{pkg: github.com/hermes-sh/hermes-sh/, desc: it is not below this package}]
          allow:
            - github.com/hermes-sh/hermes-sh/classify
            - github.com/hermes-sh/hermes-sh/internal/base/companion
            - github.com/hermes-sh/hermes-sh/internal/base/project
            - github.com/hermes-sh/hermes-sh/internal/sandbox
            - github.com/hermes-sh/hermes-sh/internal/base/sys
        classify:
          list-mode: lax
          files: ["${base-path}/classify/**", "!$test"]
          deny: [{pkg: github.com/hermes-sh/hermes-sh/, desc: it is not below this package}]
          allow:
            - github.com/hermes-sh/hermes-sh/internal/base/cmdline
            - github.com/hermes-sh/hermes-sh/classify
            - github.com/hermes-sh/hermes-sh/internal/base/database
            - github.com/hermes-sh/hermes-sh/internal/base/guarded
            - github.com/hermes-sh/hermes-sh/internal/base/sys
        snapshot:
          list-mode: lax
          files: ["${base-path}/snapshot/**", "!$test"]
          deny: [{pkg: github.com/hermes-sh/hermes-sh/, desc: it is not below this package}]
          allow:
            - github.com/hermes-sh/hermes-sh/snapshot
            - github.com/hermes-sh/hermes-sh/internal/base
        planner:
          list-mode: lax
          files: ["${base-path}/snapshot/plan/**", "${base-path}/snapshot/files/history/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the planner is a pure function}
            - {pkg: io, desc: the planner is a pure function}
            - {pkg: syscall, desc: the planner is a pure function}
            - {pkg: golang.org/x/sys, desc: the planner is a pure function}
            - {pkg: github.com/hermes-sh/hermes-sh/snapshot/, desc: the planner is a pure function}
          allow:
            - github.com/hermes-sh/hermes-sh/snapshot/files$
            - github.com/hermes-sh/hermes-sh/snapshot/files/history$
            - github.com/hermes-sh/hermes-sh/snapshot/plan/rules$
        vocabulary:
          list-mode: lax
          files: ["${base-path}/{prompt,shellinit}/**", "${base-path}/internal/base/{answers,cmdline,companion,guarded,mode,project,toolset,verdict,voice}/**", "!$test"]
          deny: [{pkg: github.com/hermes-sh/hermes-sh/, desc: it is not below this package}]
          allow:
            - github.com/hermes-sh/hermes-sh/internal/base/answers
            - github.com/hermes-sh/hermes-sh/internal/base/mode
            - github.com/hermes-sh/hermes-sh/internal/base/sys
        sys:
          list-mode: lax
          files: ["${base-path}/internal/base/sys/**", "!$test"]
          deny: [{pkg: github.com/hermes-sh/hermes-sh/, desc: it is not below this package}]
          allow:
            - github.com/hermes-sh/hermes-sh/internal/base/sys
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
