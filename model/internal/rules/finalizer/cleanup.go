package finalizer

import (
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/catalog"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/object"
)

// This file tells a preflight what a catalog entry says that the cleanup needs, deletes and destroys.

// Needs returns the prerequisites of the context's finalizer.
func Needs(c *rule.Context) (keys []object.Key) {
	for _, need := range c.Entry.Needs {
		if key, named := prerequisite(c, need); named {
			keys = append(keys, key)
		}
	}
	return keys
}

// Deletes returns the objects that the finalizer's controller deletes itself.
func Deletes(c *rule.Context) (objects []*object.Object) {
	for _, use := range c.Entry.UsedBy {
		if use.Deleted {
			objects = append(objects, usersOf(c, use)...)
		}
	}
	return objects
}

// Destroys says what the cleanup destroys outside the cluster. It is empty if that is nothing, or is not known.
// Where the marks cannot be read, the worse is assumed.
func Destroys(c *rule.Context) string {
	entry := c.Entry
	what := entry.Destroys
	if what == "" && entry.Balancer {
		what = "its cloud load balancer, whose address may not come back"
	}
	if what == "" {
		return ""
	}
	inBody := slices.ContainsFunc(slices.Concat(entry.KeptBy, entry.DestroysIf), func(mark catalog.Mark) bool { return mark.Field != "" })
	if inBody && c.EnsureBody(c.Object) != answer.Found || !readable(c) {
		return "its cleanup may destroy " + what
	}
	has := func(mark catalog.Mark) bool { return common.HasMark(c.Object, mark) }
	if slices.ContainsFunc(entry.KeptBy, has) || len(entry.DestroysIf) > 0 && !slices.ContainsFunc(entry.DestroysIf, has) {
		return ""
	}
	return "its cleanup destroys " + what
}
