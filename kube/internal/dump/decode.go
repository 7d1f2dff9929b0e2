package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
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
	written time.Time
	// document is kept for a terminating object.
	document packed
}

// typeMeta is what a document says that it is.
type typeMeta struct{ apiVersion, kind string }

func typeMetaOf(document gjson.Result) typeMeta {
	return typeMeta{document.Get("apiVersion").Str, document.Get("kind").Str}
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
	return group == "apidiscovery.k8s.io" || group == "meta.k8s.io"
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

func namesAPIVersion(text string) bool { return strings.Contains(text, "apiVersion") }

func (r *reading) decode(j job) {
	switch j.syntax {
	case yamlWhole, yamlEntry:
		var ok bool
		if j, ok = r.toJSON(j, anchors{}); !ok {
			return
		}
	case uncheckedJSON:
		if !gjson.Valid(j.text) {
			line, cause := locateJSON(j.text)
			j.part.flaws = append(j.part.flaws, flaw{j.part.fileLine(line), cause, j.implied.kind != "" || namesAPIVersion(j.text)})
			return
		}
	case checkedJSON:
	}
	j.part.take(gjson.Parse(j.text), j.implied, j.part.list != nil && !j.last, 0)
}

// locateJSON asks the slower parser, which can say what is wrong and where.
func locateJSON(text string) (line int, cause string) {
	failure, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(struct{})))
	if !ok {
		return 1, "invalid JSON"
	}
	return 1 + strings.Count(text[:max(failure.Offset-1, 0)], "\n"), failure.Error()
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
func (p *part) take(document gjson.Result, implied typeMeta, mayWait bool, depth int) {
	m := membersOf(document)
	is := typeMeta{cmp.Or(m.apiVersion, implied.apiVersion), cmp.Or(m.kind, implied.kind)}
	named, typed := m.metadata.Get("name").Exists(), is.apiVersion != "" && is.kind != ""
	if document.IsArray() {
		m.items = document
	}
	switch {
	case is.describesAPI():
	case !named && m.items.IsArray():
		if depth == maxListDepth {
			p.note("lists are nested too deeply", false)
			return
		}
		m.items.ForEach(func(_, item gjson.Result) bool {
			p.take(item, is.ofItems(), false, depth+1)
			return true
		})
	case named && !typed && mayWait:
		p.untyped = pack([]byte(document.Raw))
	case named && !typed:
		p.note(fmt.Sprintf("%.100q has no apiVersion or no kind", m.metadata.Get("name").String()), false)
	case named:
		if err := p.takeObject(document, is, m); err != nil {
			p.note(err.Error(), true)
		}
	case typed && (p.list != nil || depth > 0 || m.metadata.Get("creationTimestamp").Str != ""):
		p.note(fmt.Sprintf("%.100s has no name", is.kind), true)
	case p.list != nil && m.apiVersion != "":
		p.note("the item has no kind and no name", false)
	}
}

func (p *part) note(cause string, telling bool) {
	if len(p.flaws) <= maxFlaws {
		p.flaws = append(p.flaws, flaw{p.line, cause, telling})
	}
}

func (p *part) takeObject(document gjson.Result, is typeMeta, m members) error {
	o, err := model.Decode(is.provisional(), document.Raw)
	if err != nil {
		return err
	}
	kept := found{Object: o, written: lastWritten(o, document, m)}
	if o.Deletion != nil {
		whole := []byte(document.Raw)
		if m.typeMeta != is {
			whole = append(whole[:strings.LastIndexByte(document.Raw, '}')], `,"apiVersion":`...)
			whole = append(gjson.AppendJSONString(whole, is.apiVersion), `,"kind":`...)
			whole = append(gjson.AppendJSONString(whole, is.kind), '}')
		}
		if whole, err = model.Scrub(o.Type.Kind, whole); err != nil {
			return err
		}
		kept.document = pack(whole)
	}
	p.found = append(p.found, kept)
	return nil
}
