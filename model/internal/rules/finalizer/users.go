package finalizer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/relation"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// This file finds the objects for whose sake a finalizer keeps its own.

// protects reports whether a finalizer's name says that it keeps an object for those that use it.
func protects(finalizer string) bool {
	_, purpose, _ := strings.Cut(finalizer, "/")
	if purpose == "" {
		purpose, _, _ = strings.Cut(finalizer, ".")
	}
	return fields.Mentions(purpose, "protect", "in-use", "inuse", "used", "reference", "exists", "dependen")
}

// referrers finds, among the kinds of the finalizer's own project, the objects that name the held one.
func referrers(c *rule.Context) (users []*object.Object) {
	o := c.Object
	for _, t := range relation.KindsOfVendor(c.Reader, o.Type.Cluster, c.Finalizer) {
		for _, user := range relation.Referrers(c.Reader, o.Key(), o.Peer(t.Kind, o.Namespace, "")) {
			if user != o && !slices.ContainsFunc(o.Owners, func(owner object.Owner) bool { return owner.UID == user.UID && user.Deletion != nil }) {
				users = append(users, user)
			}
		}
	}
	return users
}

func inUse(c *rule.Context, r *rule.Result) {
	var uses rule.Result
	for _, user := range referrers(c) {
		if user.Deletion == nil || !c.Engine.Probe(c, user).WaitsBack {
			common.UsedBy(c, &uses, user, "names it")
		}
	}
	for i, cause := range uses.Causes {
		uses.Causes[i] = cause.AtMost(answer.Likely).WithEvidence("By its name, the finalizer " + c.Finalizer + " protects an object that is in use")
	}
	r.Merge(uses)
}

// guardedFor guesses at users where a finalizer is named after another kind, whose controller often adds it to what it
// refers to. The project's other finalizers on the object wait for such a guard.
func guardedFor(c *rule.Context) (guesses []finding.Finding) {
	o := c.Object
	domain, _, _ := strings.Cut(c.Finalizer, "/")
	for _, f := range o.Finalizers {
		purpose, sameProject := strings.CutPrefix(f.Name, domain+"/")
		if !sameProject {
			continue
		}
		purpose = strings.ReplaceAll(purpose, "-", "")
		for _, t := range relation.KindsOfVendor(c.Reader, o.Type.Cluster, f.Name) {
			if t.Kind == o.Type.Kind || !strings.EqualFold(purpose, t.Name) {
				continue
			}
			for _, user := range relation.Referrers(c.Reader, o.Key(), o.Peer(t.Kind, o.Namespace, "")) {
				if user.Deletion == nil && len(guesses) < rule.MaxNotes {
					guesses = append(guesses, mayBeUsedBy(o, user, f.Name))
				}
			}
		}
	}
	return guesses
}

// mayBeUsedBy offers no action, since a guess is no reason to delete anything.
func mayBeUsedBy(o, user *object.Object, finalizer string) finding.Finding {
	return finding.Finding{
		Code: answer.InUse, Object: answer.RefTo(user), Confidence: answer.Possible, Title: "May be in use by " + user.String(), Detail: "is not being deleted",
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s may be kept for %s, which names it and is not being deleted.", o, user),
				Evidence: []string{"The finalizer " + finalizer + " is named after the kind " + user.Type.Name},
				Next:     []action.Step{common.LogStep(o), {Text: "If the logs agree, ask the owner of " + user.String() + " to delete or change it"}},
			}
		},
	}
}
