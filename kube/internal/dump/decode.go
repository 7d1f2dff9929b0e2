package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

// found is an object, with a provisional Type of its own.
type found struct {
	*object.Object
	// written is the newest time that the object shows.
	written time.Time
	// document is kept for a terminating object.
	document packed
}

// typeMeta is what a document says that it is.
type typeMeta struct{ apiVersion, kind string }

func typeMetaOf(document gjson.Result) typeMeta {
	return typeMeta{document.Get("apiVersion").Str, document.Get("kind").Str}
}

func (t typeMeta) whole() bool { return t.apiVersion != "" && t.kind != "" }

// or fills in what the type lacks.
func (t typeMeta) or(implied typeMeta) typeMeta {
	return typeMeta{cmp.Or(t.apiVersion, implied.apiVersion), cmp.Or(t.kind, implied.kind)}
}

// ofItems is the type that a list such as PodList implies. A plain List implies none.
func (t typeMeta) ofItems() typeMeta {
	if kind, isList := strings.CutSuffix(t.kind, "List"); isList && kind != "" {
		return typeMeta{t.apiVersion, kind}
	}
	return typeMeta{}
}

// describesAPI reports whether the type is one of the API's own replies, whose entries have names and yet are no objects.
func (t typeMeta) describesAPI() bool {
	group, _, _ := strings.Cut(t.apiVersion, "/")
	return group == "apidiscovery.k8s.io" || group == "meta.k8s.io" || group == "authorization.k8s.io" ||
		slices.Contains([]string{"APIResourceList", "APIGroupList", "APIGroup", "APIVersions"}, t.kind)
}

// provisional copies the names, which would otherwise keep the whole document in memory.
func (t typeMeta) provisional() *object.Type {
	apiVersion := unique.Make(t.apiVersion).Value()
	kind := object.KindOf(apiVersion, unique.Make(t.kind).Value())
	if kind == (object.Kind{Group: "events.k8s.io", Name: "Event"}) {
		return &object.Type{Kind: object.Event, Version: "v1"}
	}
	return &object.Type{Kind: kind, Version: apiVersion[strings.IndexByte(apiVersion, '/')+1:]}
}

var objectKey = regexp.MustCompile(`apiVersion|(?m)^[-\s{]*"?(kind|metadata|spec|status)"?:`)

func resemblesObject(text string) bool { return objectKey.MatchString(text) }

// parse returns a job's text as JSON. If it cannot, it notes the flaw in the job's part or refuses the dump.
func (r *reading) parse(j job) (gjson.Result, bool) {
	text, err := j.text, error(nil)
	if j.syntax != plainJSON {
		text, err = r.toJSON(text)
	} else if !gjson.Valid(text) {
		err = locateJSON(text)
	}
	if failure, ok := errors.AsType[syntaxError](err); ok && !failure.final {
		text, err = r.reparse(j, failure)
	}
	if failure, ok := errors.AsType[syntaxError](err); ok {
		// Prose around a pasted object is no broken document.
		if telling := j.isItem || resemblesObject(j.text); telling || j.syntax == plainJSON {
			j.part.flaws = append(j.part.flaws, flaw{j.fileLine(failure.line), failure.what, telling})
		}
	} else if err != nil {
		r.refuse(fmt.Errorf("%s:%d: %w", j.part.file.name, j.part.line, err))
	}
	document := gjson.Parse(withRFC3339Times(withoutFalseTimes(text)))
	if j.syntax == yamlEntry {
		for _, entry := range document.Array() {
			document = gjson.Parse(entry.Raw)
		}
	}
	return document, err == nil
}

// locateJSON asks the slower parser, which can say where the flaw is.
func locateJSON(text string) syntaxError {
	// The added space tells a flaw in the last byte from a missing end.
	text = strings.TrimRight(text, " \t\r\n")
	failure, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text+" "), new(struct{})))
	if !ok || int(failure.Offset) > len(text) {
		return syntaxError{line: lineAt(text, len(text)), what: "the JSON is cut off"}
	}
	return syntaxError{line: lineAt(text, int(max(failure.Offset-1, 0))), what: "the JSON is not valid on this line"}
}

// members are the top-level fields that the package itself reads, found in one pass.
type members struct {
	typeMeta
	metadata, status, items gjson.Result
}

func membersOf(document gjson.Result) (m members) {
	document.ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "apiVersion":
			m.apiVersion = value.Str
		case "kind":
			m.kind = value.Str
		case "metadata":
			m.metadata = value
		case "status":
			m.status = value
		case "items":
			m.items = value
		}
		return true
	})
	return m
}

// maxListDepth is how far lists within lists are followed.
const maxListDepth = 8

// take reads an object, or a list that the splitter left whole. It passes over anything else, such as a kubeconfig.
func (r *reading) take(p *part, document gjson.Result, implied typeMeta, depth int) {
	m := membersOf(document)
	is := m.or(implied)
	named := m.metadata.Get("name").Exists()
	if document.IsArray() {
		m.items = document
	}
	switch {
	case is.kind == "Table" && is.describesAPI():
		p.note(tabulated, true)
	case is.describesAPI():
	case !named && m.items.IsArray() && depth == maxListDepth:
		p.note("lists are nested too deeply", false)
	case !named && m.items.IsArray():
		m.items.ForEach(func(_, item gjson.Result) bool {
			r.take(p, item, is.ofItems(), depth+1)
			return true
		})
	case named && is.whole():
		r.takeObject(p, document, is, m)
	case named:
		p.untyped = append(p.untyped, pack([]byte(document.Raw)))
	case is.whole() && m.metadata.Type == gjson.Null && m.metadata.Exists() && document.Get("name").Exists():
		p.note(unindented, true)
	case is.whole() && (p.list != nil || depth > 0 || wasServed(m.metadata) || m.status.IsObject() && is.kind != "Status"):
		p.note(fmt.Sprintf("%.100s has no name; %s", is.kind, saveAgain), true)
	case p.list != nil && m.apiVersion != "":
		p.note("the item has no kind and no name", false)
	case is.kind == "" && depth == 0 && (m.status.IsObject() || wasServed(m.metadata) || document.Get("spec").IsObject() || document.Get("finalizers").Exists()):
		p.note(onlyAPart, false)
	case is.kind == "" && p.list == nil:
		// Troubleshoot, Rancher and kubectl version say these of a cluster.
		p.serverVersion = strings.Clone(cmp.Or(document.Get("info.gitVersion").Str, document.Get("kubernetesversion").Str, document.Get("serverVersion.gitVersion").Str))
		p.gathered, _ = time.Parse(time.RFC3339, document.Get("bundlecreatedat").Str)
	}
}

// wasServed reports whether metadata has what only an API server writes.
func wasServed(metadata gjson.Result) bool {
	return metadata.Get("uid").Exists() || metadata.Get("creationTimestamp").Str != "" || metadata.Get("deletionTimestamp").Str != ""
}

// takeUntyped reads an object whose list or path tells its type. Before the last try, one that stays unknown waits on.
func (r *reading) takeUntyped(p *part, document gjson.Result, types typeIndex, last bool) {
	m := membersOf(document)
	is := m.typeMeta
	if p.list != nil {
		is = is.or(p.list.ofItems())
	}
	if !is.whole() {
		is = types.guess(is, m.metadata, p.file.name)
	}
	switch name := m.metadata.Get("name").String(); {
	case is.describesAPI():
	case m.metadata.Get("creation_timestamp").Exists():
		p.note(fmt.Sprintf("%.100q has the field names of the Python client; %s", name, saveAgain), true)
	case is.whole():
		r.takeObject(p, document, is, m)
	case last:
		p.note(fmt.Sprintf("%.100q has no apiVersion or no kind; name its file after its kind, such as pods.json", name), wasServed(m.metadata))
	default:
		p.untyped = append(p.untyped, pack([]byte(document.Raw)))
	}
}

func (p *part) note(cause string, telling bool) {
	if len(p.flaws) <= maxFlaws {
		p.flaws = append(p.flaws, flaw{p.line, cause, telling})
	}
}

func (r *reading) takeObject(p *part, document gjson.Result, is typeMeta, m members) {
	if kind := is.provisional().Kind; kind.BuiltIn() && !builtInKinds()[kind] {
		p.note(fmt.Sprintf("%.100q has the kind %.100q, which %.100s lacks; letter case matters", m.metadata.Get("name").String(), is.kind, is.apiVersion), true)
		return
	}
	text := document.Raw
	o, err := r.Intake.Decode(is.provisional(), text)
	if err != nil {
		text = p.repairMetadata(document, m.metadata)
		if o, err = r.Intake.Decode(is.provisional(), text); err != nil {
			p.note(fmt.Sprintf("%.100s has no name; %s", is.kind, saveAgain), true)
			return
		}
	}
	// A tool's tree was not shortened by hand, and what these two kinds hold is any text.
	if !p.file.member && o.Type.Kind != object.CRD && is.kind != "ConfigMap" && (strings.Contains(text, `"..."`) || strings.Contains(text, `"…"`)) && elisionValue.MatchString(text) {
		p.note(elided, true)
	}
	kept := found{Object: o, written: lastWritten(o, document, m)}
	if o.Deletion != nil {
		whole := []byte(text)
		if m.typeMeta != is {
			whole = append(whole[:strings.LastIndexByte(text, '}')], `,"apiVersion":`...)
			whole = append(gjson.AppendJSONString(whole, is.apiVersion), `,"kind":`...)
			whole = append(gjson.AppendJSONString(whole, is.kind), '}')
		}
		// Where it cannot be scrubbed, the trimmed object is shown in its place.
		if whole, err = model.Scrub(o.Type.Kind, whole); err == nil {
			kept.document = pack(whole)
		}
	}
	p.found = append(p.found, kept)
}
