package network

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/object"
)

// This file finds the addresses in the variables that a container takes from ConfigMaps.

// imported is one key of a ConfigMap that becomes a variable, or all of its keys.
type imported struct {
	Container string `json:"container"`
	ConfigMap string `json:"configMap"`
	// Key is empty for all keys. Name is then the prefix of each variable, and else the variable.
	Key  string `json:"key,omitempty"`
	Name string `json:"name,omitempty"`
	// Except are the variables that the container sets itself, which win over those of a whole ConfigMap.
	Except []string `json:"except,omitempty"`
}

// importsIn lists them in the order in which a later one wins.
func importsIn(spec gjson.Result) (all []imported) {
	for _, list := range containerLists {
		fields.Each(spec, list, func(container gjson.Result) {
			name := container.Get("name").Str
			fields.Each(container, "envFrom", func(from gjson.Result) {
				if whole := (imported{Container: name, ConfigMap: from.Get("configMapRef.name").Str, Name: from.Get("prefix").Str}); whole.ConfigMap != "" {
					fields.Each(container, "env.name", func(own gjson.Result) { whole.Except = append(whole.Except, own.Str) })
					all = append(all, whole)
				}
			})
			fields.Each(container, "env", func(variable gjson.Result) {
				if ref := variable.Get("valueFrom.configMapKeyRef"); ref.Exists() {
					all = append(all, imported{Container: name, ConfigMap: ref.Get("name").Str, Key: ref.Get("key").Str, Name: variable.Get("name").Str})
				}
			})
		})
	}
	return all
}

// offeredIn reads each key of a ConfigMap as a variable. A value of several lines is a file.
func offeredIn(configMap gjson.Result) []Declared {
	const most = 128
	f := finder{ports: map[string]int{}}
	configMap.Get("data").ForEach(func(key, value gjson.Result) bool {
		if text := strings.TrimSpace(value.Str); len(text) < longestValue && !strings.Contains(text, "\n") {
			f.variable = key.Str
			f.read(key.Str, text)
		}
		return len(f.found) < most
	})
	return f.withPorts()
}

func importsOf(o *object.Object) []imported {
	return object.As[struct{ Derived struct{ Imports []imported } }](o).Derived.Imports
}

// IsConfigured reports whether a workload or a Pod, which must have its body, takes variables from a ConfigMap.
func IsConfigured(o *object.Object) bool { return len(importsOf(o)) > 0 }

// ConfiguredFor is DeclaredBy for those variables. It also names the ConfigMaps that cannot be read.
func ConfiguredFor(r *query.Reader, o *object.Object) (all []Declared, unread []string) {
	for _, from := range importsOf(o) {
		configMap, presence := r.GetFull(o.Peer(fields.ConfigMap, o.Namespace, from.ConfigMap))
		if presence == answer.Unreadable && !slices.Contains(unread, from.ConfigMap) {
			unread = append(unread, from.ConfigMap)
		}
		if configMap == nil {
			continue
		}
		var found []Declared
		for _, d := range DeclaredBy(configMap) {
			switch {
			case from.Key == d.Variable:
				d.Variable = from.Name
			case from.Key == "" && !slices.Contains(from.Except, from.Name+d.Variable):
				d.Variable = from.Name + d.Variable
			default:
				continue
			}
			if d.Container, d.ConfigMap = from.Container, from.ConfigMap; !namesNoCall.MatchString(d.Variable) {
				found = append(found, d)
			}
		}
		all = append(slices.DeleteFunc(all, func(earlier Declared) bool {
			return slices.ContainsFunc(found, func(d Declared) bool { return d.Container == earlier.Container && d.Variable == earlier.Variable })
		}), found...)
	}
	return all, unread
}
