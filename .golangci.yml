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
            - encoding/pem
            - errors
            - fmt
            - compress/gzip
            - hash/maphash
            - io$
            - math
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
            - weak
            - github.com/klauspost/compress/s2
            - github.com/holdup/holdup/model
            - github.com/charmbracelet/x/ansi
            - github.com/go-logr/logr
            - github.com/robfig/cron/v3
            - github.com/tidwall/gjson
            - go.yaml.in/yaml/v3
            - k8s.io/api/
            - k8s.io/client-go/util/jsonpath
            - k8s.io/component-helpers/
            - k8s.io/apimachinery/pkg/
        # Each layer of model/internal uses only those before it: data, text, cluster, rule, rules, engine.
        data:
          files: ["**/model/internal/data/**", "!$test"]
          deny:
            - {pkg: github.com/holdup/holdup/model/internal/text}
            - &cluster {pkg: github.com/holdup/holdup/model/internal/cluster}
            - &rule {pkg: github.com/holdup/holdup/model/internal/rule} # and rules
            - &engine {pkg: github.com/holdup/holdup/model/internal/engine}
        text:
          files: ["**/model/internal/text/**", "!$test"]
          deny: [*cluster, *rule, *engine]
        cluster:
          files: ["**/model/internal/cluster/**", "!$test"]
          deny: [*rule, *engine]
        rule:
          files: ["**/model/internal/rule/**", "!$test"]
          deny: [{pkg: github.com/holdup/holdup/model/internal/rules}, *engine]
        rules:
          files: ["**/model/internal/rules/**", "!$test"]
          deny: [*engine]
        engine: # It names no kind and no operator.
          list-mode: lax
          files: ["**/model/internal/engine/*.go", "!$test"]
          allow:
            - github.com/holdup/holdup/model/internal/rules/common
            - github.com/holdup/holdup/model/internal/rules/finalizer
            - github.com/holdup/holdup/model/internal/rules/gates
          deny: [{pkg: github.com/holdup/holdup/model/internal/rules}]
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
