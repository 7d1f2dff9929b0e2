package model

import (
	"github.com/holdup/holdup/model/internal/rules/helm"
	"github.com/holdup/holdup/model/object"
)

// HelmRelease names a Helm release in Question.Preflight, to try out its uninstall. No API serves such an object.
func HelmRelease(namespace, name string) object.Key {
	return object.Key{Kind: helm.Release, Namespace: namespace, Name: name}
}
