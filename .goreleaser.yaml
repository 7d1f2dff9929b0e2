version: 2
project_name: holdup

before:
  hooks:
    - make completions

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/holdup/holdup/ui/internal/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, deploy/*, completions/*]

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb, rpm]
    description: Find the root cause of what is failing or stuck in a Kubernetes cluster
    homepage: https://github.com/holdup/holdup
    maintainer: Holdup maintainers <maintainers@users.noreply.holdup.example>
    license: Apache-2.0
    section: admin
    contents:
      - {src: holdup, dst: /usr/bin/kubectl-holdup, type: symlink}
      - {src: holdup, dst: /usr/bin/kubectl_complete-holdup, type: symlink}
      - {src: completions/holdup.bash, dst: /usr/share/bash-completion/completions/holdup}
      - {src: completions/holdup.fish, dst: /usr/share/fish/vendor_completions.d/holdup.fish}
      - {src: completions/holdup.zsh, dst: /usr/share/zsh/vendor-completions/_holdup, packager: deb}
      - {src: completions/holdup.zsh, dst: /usr/share/zsh/site-functions/_holdup, packager: rpm}
      - {src: LICENSE, dst: /usr/share/doc/holdup/copyright}
      - {src: deploy/k9s-plugins.yaml, dst: /usr/share/holdup/k9s-plugins.yaml}

krews:
  - name: holdup
    homepage: https://github.com/holdup/holdup
    short_description: Find the root cause of what is failing or stuck
    description: Follows each failure in a Kubernetes cluster to its root cause, says who has to act and what fixes it, and tells what a delete or a drain would break.
    url_template: https://github.com/holdup/holdup/releases/download/{{ .Tag }}/{{ .ArtifactName }}
    # The manifest is written to dist/krew, to be submitted to an index by hand.
    skip_upload: true
    repository: {owner: holdup, name: krew-index}

release:
  github: {owner: holdup, name: holdup}
