package write

import (
	"context"
	"errors"
	"slices"

	"github.com/holdup/holdup/model/answer"
)

// This file tells whether a cluster is the one on which a fix was made. An address and a context's name cannot:
// tunnels reuse ports, and tools give every cluster the same name.

// ErrOtherCluster is the error for the undo of a fix that was made on another cluster.
var ErrOtherCluster = errors.New("refused: the fix was made on another cluster")

// witness is an object whose UID no other cluster has.
type witness struct {
	location
	UID string `json:"uid"`
}

func (c Cluster) witnessesIn(chain []answer.Link, cluster string) (witnesses []witness) {
	for _, link := range chain {
		if at, err := c.locate(link.Object); err == nil && link.Object.UID != "" && link.Object.Cluster == cluster {
			witnesses = append(witnesses, witness{at, link.Object.UID})
		}
	}
	return witnesses
}

// Match is how well a cluster is known to be that of a fix.
type Match int

// The matches, the worst first.
const (
	Other Match = iota
	// ByNameAlone is for the same address or the same context, where no UID tells.
	ByNameAlone
	Same
)

// MadeOn goes by the UID of kube-system, and where that is not known, by the UIDs of the objects concerned.
func (f *Fix) MadeOn(ctx context.Context, cluster Cluster) Match {
	if uid := cluster.UID(ctx); uid != "" && f.record.ClusterUID != "" {
		if uid == f.record.ClusterUID {
			return Same
		}
		return Other
	}
	if f.Server != cluster.Client.Server() && (f.Context == "" || f.Context != cluster.Context) {
		return Other
	}
	witnesses := slices.Clone(f.record.Witnesses)
	for _, i := range f.record.Inverses {
		witnesses = append(witnesses, witness{i.location, i.UID})
	}
	for _, w := range witnesses {
		if live, _ := w.read(ctx, cluster.Client); w.UID != "" && live.meta("uid") == w.UID {
			return Same
		}
	}
	return ByNameAlone
}
