package controller

import (
	"slices"
	"strings"

	"github.com/holdup/holdup/model/internal/cluster/rbac"
	"github.com/holdup/holdup/model/object"
)

// This file recognises a controller by its name alone, where its rights are gone or cover everything.

// minShortened is the length from which a word is taken for the start of a longer one, as "config" for "configuration".
const minShortened = 5

// isNamesake reports whether a workload is named as the operator of the group or the finalizer, and after nothing else.
func (s *search) isNamesake(w *object.Object) bool {
	if len(s.project) == 0 || len(s.entry.Workloads) > 0 || s.leaseName != "" || s.writerKind == namedProgram && !s.appliedByTool {
		return false
	}
	own := s.names[w]
	if !slices.ContainsFunc(own, func(word string) bool { return controllerWords[word] }) || s.isHelper(own) {
		return false
	}
	// The label is the name without that of the Helm release, unless all components of a project share it.
	chart := split(w.Labels.Get("app.kubernetes.io/name"))
	return s.namedAfterProject(own) || strings.HasSuffix(own.specific().joined(), chart.specific().joined()) && s.namedAfterProject(chart)
}

func (s *search) namedAfterProject(n name) bool {
	return slices.ContainsFunc(s.project, n.has) && !slices.ContainsFunc(n.specific(), func(word string) bool {
		return !slices.ContainsFunc(s.keywords, func(keyword string) bool {
			return word == keyword || len(keyword) >= minShortened && strings.HasPrefix(word, keyword)
		})
	})
}

// servesOtherKinds reports whether rights in an API group of the same name explain the candidate's name. It is then a
// parent operator, or another vendor's.
func (s *search) servesOtherKinds(c *candidate) bool {
	words := s.names[c.workload].specific()
	return s.policy.ClaimOn(c.account, func(group string) bool { return slices.ContainsFunc(words, split(group).has) }, "") >= rbac.MayWrite
}
