version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        # Data flows one way: source, store, diagnosis, view.
        model:
          list-mode: strict
          files: ["**/model/**", "!$test", "!**/model/internal/fixture/**"]
          allow:
            - bytes
            - cmp
            - crypto/
            - encoding/base64
            - embed
            - encoding/json
            - errors
            - fmt
            - io$
            - iter
            - maps
            - net/netip
            - path$
            - regexp
            - slices
            - strconv
            - strings
            - sync
            - time
            - unicode
            - unique
            - github.com/holdup/holdup/model
            - github.com/go-logr/logr
            - github.com/tidwall/gjson
            - go.yaml.in/yaml/v3
            - k8s.io/api/
            - k8s.io/component-helpers/
            - k8s.io/apimachinery/pkg/
        engine:
          files: ["**/model/internal/engine/*.go"]
          deny:
            - {pkg: github.com/holdup/holdup/model/internal/rules, desc: the engine names no operator}
        kube:
          files: ["**/kube/**"]
          deny:
            - {pkg: github.com/holdup/holdup/ui, desc: a source knows nothing of views}
            - {pkg: github.com/holdup/holdup/keymap, desc: a source knows nothing of keys}
            - {pkg: github.com/charmbracelet, desc: a source knows nothing of terminals}
        views:
          files: ["**/ui/**", "**/keymap/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: only kube talks to clusters}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$', msg: model is handed its clock}
        - {pattern: '^(fmt\.Print.*|print|println)$', msg: model does no I/O}
  exclusions:
    rules:
      - {linters: [forbidigo], path-except: ^model/}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/holdup/holdup]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
