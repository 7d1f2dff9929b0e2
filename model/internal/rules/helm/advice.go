package helm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/object"
)

// Reaction says what Helm does about a change to an object of a release. Helm 4 applies on the server's side.
func Reaction(managed *object.Object) string {
	if slices.ContainsFunc(managed.Writes, func(w object.Write) bool { return w.Applied() && isHelm(w.By()) }) {
		return "the next Helm upgrade that sets these fields fails with a conflict, unless it is given --force-conflicts"
	}
	return "it stays until the next Helm upgrade, which overwrites the fields that the chart sets"
}

func isHelm(manager string) bool { return strings.HasPrefix(strings.ToLower(manager), "helm") }

func advise(c *rule.Context, release object.Key, managed *object.Object) rule.Management {
	m := rule.Management{Source: "the values of " + release.String() + ", and run helm upgrade", Reaction: Reaction(managed)}
	// Rolling the release back would go too far where someone else made the last edit.
	if edits := c.Store().Edits(managed); len(edits) > 0 && !isHelm(edits[len(edits)-1].By) && edits[len(edits)-1].Role == object.Edit {
		return m
	}
	if good := lastGood(Revisions(c.Reader, release)); good != nil {
		m.Rollback = new(rollback(release, good))
	}
	return m
}

// lastGood returns the newest revision before the last that was once deployed, or nil.
func lastGood(revisions []*object.Object) *object.Object {
	for _, revision := range slices.Backward(revisions[:max(0, len(revisions)-1)]) {
		if status := revision.Labels.Get("status"); status == "deployed" || status == "superseded" {
			return revision
		}
	}
	return nil
}

func rollback(release object.Key, to *object.Object) action.Step {
	number := strconv.Itoa(numberOf(to))
	return action.Step{
		Text: "Roll " + release.String() + " back to its revision " + number, OnlyIf: "that revision can still read the data that the new one wrote",
		Affects: "every object of the release goes back, and its rollback hooks run", Command: action.Helm(release, "rollback", release.Name, number),
	}
}

func numberOf(revision *object.Object) int {
	number, _ := strconv.Atoi(revision.Name[strings.LastIndex(revision.Name, ".v")+len(".v"):])
	return number
}
