package helm

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// entry is what is kept of one document of a stored release.
type entry struct {
	APIVersion, Kind, Namespace, Name string
	// Kept is set where it has a resource policy. Hook lists the events of a hook.
	Kept bool
	Hook string
}

// largestRelease is far above what fits into a Secret, whose data is compressed.
const largestRelease = 64 << 20

// manifestIn reads a release as Helm stores it: JSON, compressed, and twice in base64. It returns nothing for any other Secret, and for a damaged one.
func manifestIn(secret gjson.Result) (entries []entry) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(secret.Get("data.release").Str))))
	if err != nil {
		return nil
	}
	release, err := io.ReadAll(io.LimitReader(unzipped, largestRelease))
	if err != nil || !gjson.ValidBytes(release) {
		return nil
	}
	texts := []string{gjson.GetBytes(release, "manifest").Str}
	for _, hook := range gjson.GetBytes(release, "hooks.#.manifest").Array() {
		texts = append(texts, hook.Str)
	}
	entries = []entry{{}} // so that a release with no objects is seen to have been read
	for decoder := yaml.NewDecoder(strings.NewReader(strings.Join(texts, "\n---\n"))); ; {
		// A node, since charts repeat keys, which Helm accepts.
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return entries
		} else if err != nil {
			return nil
		}
		for _, root := range document.Content {
			entries = append(entries, entriesOf(root)...)
		}
	}
}

func member(node *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		found := &yaml.Node{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == name {
				found = node.Content[i+1]
			}
		}
		node = found
	}
	return node
}

func entriesOf(o *yaml.Node) (entries []entry) {
	if name := member(o, "metadata", "name").Value; name != "" {
		return []entry{{
			member(o, "apiVersion").Value, member(o, "kind").Value, member(o, "metadata", "namespace").Value, name,
			!member(o, "metadata", "annotations", resourcePolicy).IsZero(), member(o, "metadata", "annotations", hook).Value,
		}}
	}
	for _, item := range member(o, "items").Content {
		entries = append(entries, entriesOf(item)...)
	}
	return entries
}

// stored returns the documents of a revision, or nil where they cannot be read.
func stored(r *query.Reader, revision *object.Object) []entry {
	if read := r.Secret(revision); read != nil {
		return object.As[struct{ Derived struct{ Manifest []entry } }](read).Derived.Manifest
	}
	return nil
}

func (e entry) key(release object.Key) object.Key {
	return object.Key{Cluster: release.Cluster, Kind: object.KindOf(e.APIVersion, e.Kind), Namespace: cmp.Or(e.Namespace, release.Namespace), Name: e.Name}
}
