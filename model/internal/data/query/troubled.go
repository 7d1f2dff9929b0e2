package query

import (
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// EnsureTroubledPods asks for the Pods of the key's namespace, or of all, with the bodies of those that are not plainly healthy.
func (r *Reader) EnsureTroubledPods(within object.Key) {
	pods := object.Key{Cluster: within.Cluster, Kind: object.Pod, Namespace: within.Namespace}
	r.ensureSelected(pods, object.Troubled)
	r.EnsureListed(pods)
}

// EnsureListed asks for what List would, without putting it in order, and reports whether all of it is visible.
func (r *Reader) EnsureListed(within object.Key) bool {
	within.Name = ""
	return r.ensureSynced(r.Scoped(within)) == answer.Found
}
