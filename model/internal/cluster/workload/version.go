package workload

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/holdup/holdup/model/object"
)

// Release is a controller's version, as far as its image tag tells.
type Release struct{ parsed *version.Version }

// Version reads the tag of a workload's image.
func Version(w *object.Object) Release {
	_, tag := Image(w)
	parsed, _ := version.ParseGeneric(tag)
	return Release{parsed}
}

// Known reports whether the tag is a version.
func (r Release) Known() bool { return r.parsed != nil }

// AtLeast reports whether the version is known, and no older than major.minor.
func (r Release) AtLeast(major, minor uint) bool {
	return r.Known() && r.parsed.AtLeast(version.MajorMinor(major, minor))
}
