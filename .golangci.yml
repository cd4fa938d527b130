version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, funlen, gochecknoinits, gocritic, misspell, modernize, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    funlen: {lines: 70, statements: 50}
    errcheck:
      # Closing what was only read, and printing for a person, have no failure worth handling.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (io.ReadCloser).Close, (*os.File).Close]
    depguard:
      # Imports run one way: cmd → facades → core → reflection → skills, memory → llm, data.
      rules:
        base:
          files: ["${base-path}/llm/**", "${base-path}/data/**"]
          deny: [{pkg: hone/skills}, {pkg: hone/memory}, {pkg: hone/reflection}, {pkg: hone/core}]
        llm:
          files: ["${base-path}/llm/**"]
          deny: [{pkg: hone/data}]
        data:
          files: ["${base-path}/data/**"]
          deny: [{pkg: hone/llm}]
        knowledge:
          files: ["${base-path}/skills/**", "${base-path}/memory/**"]
          deny: [{pkg: hone/reflection}, {pkg: hone/core}]
        reflection:
          files: ["${base-path}/reflection/**"]
          deny: [{pkg: hone/core}]
        loop:
          files: ["${base-path}/core/loop/**"]
          deny: [{pkg: hone/data}, {pkg: hone/skills}, {pkg: hone/memory}, {pkg: hone/reflection}]
        below-facades:
          files: ["!${base-path}/cmd/**", "!${base-path}/facades/**", "!${base-path}/studio/**"]
          deny: [{pkg: hone/facades}, {pkg: hone/studio}]
        below-cmd:
          files: ["!${base-path}/cmd/**"]
          deny: [{pkg: hone/cmd}]
        providers:
          files: ["!${base-path}/cmd/**", "!${base-path}/llm/**", "!$test"]
          list-mode: lax
          allow: [hone/llm/realtime$] # the interface
          deny:
            - {pkg: hone/llm/, desc: only cmd names a concrete provider}
        tools:
          files: ["!${base-path}/cmd/**", "!${base-path}/core/tools/**", "!$test"]
          deny:
            - {pkg: hone/core/tools/, desc: only cmd names a concrete tool}
  exclusions:
    rules:
      - {path: _test\.go, linters: [funlen]}
      - {path: data/search/lexicon\.go, linters: [misspell]} # stems and other languages
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [hone]
