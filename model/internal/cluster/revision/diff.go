package revision

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/reads"
	"github.com/holdup/holdup/model/object"
)

var containerLists = []string{"initContainers", "containers"}

// TemplatePath is where objects of a kind hold their Pod template.
func TemplatePath(kind object.Kind) string {
	switch kind {
	case fields.ControllerRevision:
		return "data.spec.template"
	case fields.CronJob:
		return "spec.jobTemplate.spec.template"
	}
	return "spec.template"
}

func templateReads(kind object.Kind) reads.Set {
	const digests = reads.Digests
	paths := []string{"metadata.labels", "metadata.annotations." + digests, "spec." + digests + ",serviceAccountName,nodeSelector", "spec.volumes.name," + digests}
	for _, list := range containerLists {
		paths = append(paths, "spec."+list+".name,image,"+digests, "spec."+list+".resources.requests,limits", "spec."+list+".env.name,"+digests)
	}
	for i := range paths {
		paths[i] = TemplatePath(kind) + "." + paths[i]
	}
	return reads.Fields(kind, paths...)
}

// Op is what happened to a field.
type Op string

// The operations.
const (
	Added   Op = "added"
	Removed Op = "removed"
	Changed Op = "changed"
)

// Change is one difference between two Pod templates.
type Change struct {
	// Container is empty for a field of the Pod. Field reads "image", "env LOG_LEVEL" or "volume data".
	Container, Field string
	Op               Op
	// From and To are empty where the value is not kept, since it may be a secret.
	From, To string
}

// String reads "container app: image web:1 -> web:2", or "container app: env LOG_LEVEL changed".
func (c Change) String() string {
	text := c.Field + " " + string(c.Op)
	if c.From+c.To != "" {
		text = c.Field + " " + cmp.Or(c.From, "none") + " -> " + cmp.Or(c.To, "none")
	}
	if c.Container != "" {
		return "container " + c.Container + ": " + text
	}
	return text
}

// Diff compares the Pod templates of two revisions, or of two versions of a workload, the containers first.
// Both must be of one kind, and have their bodies.
func Diff(before, after *object.Object) []Change {
	was, is := fields.Get(before, TemplatePath(before.Type.Kind)), fields.Get(after, TemplatePath(after.Type.Kind))
	var d differ
	for _, list := range containerLists {
		pairs(byName(was.Get("spec."+list)), byName(is.Get("spec."+list)), d.containers)
	}
	d.container = ""
	d.values("", "spec.serviceAccountName", was, is)
	d.values("nodeSelector ", "spec.nodeSelector", was, is)
	d.members("volume ", "spec.volumes", was, is)
	d.digests("", was.Get("spec"), is.Get("spec"), "initContainers", "containers", "volumes", "nodeSelector", "serviceAccountName", "serviceAccount")
	d.values("label ", "metadata.labels", was, is)
	d.digests("annotation ", was.Get("metadata.annotations"), is.Get("metadata.annotations"))
	return slices.DeleteFunc(d.changes, func(c Change) bool { return c.Field == "label "+appsv1.DefaultDeploymentUniqueLabelKey })
}

type differ struct {
	container string
	changes   []Change
}

type members = map[string]gjson.Result

func byName(list gjson.Result) members {
	named := members{}
	for _, member := range list.Array() {
		named[member.Get("name").Str] = member
	}
	return named
}

// pairs visits each name that either side has, in order.
func pairs(before, after members, visit func(name string, was, is gjson.Result)) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		visit(name, before[name], after[name])
	}
}

func (d *differ) add(field string, was, is gjson.Result, from, to string) {
	op := Changed
	if !was.Exists() {
		op = Added
	} else if !is.Exists() {
		op = Removed
	}
	d.changes = append(d.changes, Change{d.container, field, op, from, to})
}

func (d *differ) containers(name string, was, is gjson.Result) {
	if d.container = ""; !was.Exists() || !is.Exists() {
		d.add("container "+name, was, is, "", "")
		return
	}
	d.container = name
	d.values("", "image", was, is)
	d.members("env ", "env", was, is)
	d.values("requests.", "resources.requests", was, is)
	d.values("limits.", "resources.limits", was, is)
	d.digests("", was, is, "image", "env", "resources")
}

// values compares a value that is kept, or a map of them.
func (d *differ) values(prefix, path string, before, after gjson.Result) {
	compare := func(name string, was, is gjson.Result) {
		if was.String() != is.String() {
			d.add(prefix+name, was, is, was.String(), is.String())
		}
	}
	if before, after = before.Get(path), after.Get(path); prefix == "" {
		compare(path[strings.LastIndex(path, ".")+1:], before, after)
	} else {
		pairs(before.Map(), after.Map(), compare)
	}
}

func digestsOf(holder gjson.Result) members { return holder.Get(gjson.Escape(reads.Digests)).Map() }

// members compares the members of a list by their names.
func (d *differ) members(prefix, path string, before, after gjson.Result) {
	pairs(byName(before.Get(path)), byName(after.Get(path)), func(name string, was, is gjson.Result) {
		if was.Exists() != is.Exists() || !maps.EqualFunc(digestsOf(was), digestsOf(is), func(a, b gjson.Result) bool { return a.Str == b.Str }) {
			d.add(prefix+name, was, is, "", "")
		}
	})
}

// digests names the fields whose digests differ, except those that are compared in more detail.
func (d *differ) digests(prefix string, before, after gjson.Result, except ...string) {
	pairs(digestsOf(before), digestsOf(after), func(name string, was, is gjson.Result) {
		if was.Str != is.Str && !slices.Contains(except, name) {
			d.add(prefix+name, was, is, "", "")
		}
	})
}
