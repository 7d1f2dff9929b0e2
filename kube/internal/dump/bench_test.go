package dump

import (
	"bufio"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var keepDumps = flag.String("dumps", "", "folder in which the benchmark leaves its dumps, to compare other readers on them")

const (
	benchmarkObjects = 50_000
	// serial stands for an object's number in a template.
	serial = "SERIAL"
	stamp  = "2026-03-01T10:00:00Z"
)

// BenchmarkRead reads a List shaped like a production cluster, as kubectl prints it with managedFields.
func BenchmarkRead(b *testing.B) {
	formats := []struct {
		name, opening, between, closing string
		item                            func(fields) string
	}{
		{
			"json", "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ", ",\n        ", "\n    ],\n    \"kind\": \"List\"\n}\n",
			func(o fields) string { return string(must(json.MarshalIndent(o, "        ", "    "))) },
		},
		{"yaml", "apiVersion: v1\nitems:\n", "", "kind: List\n", func(o fields) string { return asYAML([]fields{o}) }},
	}
	for _, format := range formats {
		b.Run(format.name, func(b *testing.B) {
			var templates []string
			for _, o := range hundredObjects() {
				templates = append(templates, format.item(o))
			}
			location := filepath.Join(cmp.Or(*keepDumps, b.TempDir()), "dump."+format.name)
			created := must(os.Create(location))
			out, before := bufio.NewWriter(created), format.opening
			for i := range benchmarkObjects {
				must(out.WriteString(before + strings.ReplaceAll(templates[i%len(templates)], serial, fmt.Sprint(i))))
				before = format.between
			}
			must(out.WriteString(format.closing))
			must(0, out.Flush())
			must(0, created.Close())
			b.SetBytes(must(os.Stat(location)).Size())
			b.ReportAllocs()
			for b.Loop() {
				equal(b, "objects", len(objectsOf(mustRead(b, []Input{{Path: location}}))), benchmarkObjects)
			}
		})
	}
}

func hundredObjects() (objects []fields) {
	add := func(count int, apiVersion, kind string, body, metadata fields) {
		metadata["name"], metadata["namespace"], metadata["uid"] = "object-"+serial, "team", "6a1f0000-3ca1-4590-8dfb-"+serial
		metadata["creationTimestamp"], metadata["resourceVersion"] = stamp, "v"+serial
		metadata["managedFields"] = []fields{{"manager": "load", "operation": "Update", "time": stamp, "fieldsV1": ownership(body)}}
		body["apiVersion"], body["kind"], body["metadata"] = apiVersion, kind, metadata
		for range count {
			objects = append(objects, body)
		}
	}
	var conditions, env, containers, statuses []fields
	for _, name := range []string{"Initialized", "Ready", "ContainersReady", "PodScheduled"} {
		conditions = append(conditions, fields{"type": name, "status": "True", "lastTransitionTime": stamp, "lastProbeTime": nil})
	}
	spec := fields{}
	for i := range 30 {
		spec[fmt.Sprint("field", i)] = "a value of thing " + serial
	}
	for i := range 12 {
		env = append(env, fields{"name": fmt.Sprint("SETTING_", i), "value": "value-of-app-" + serial})
	}
	for _, name := range []string{"main", "proxy"} {
		containers = append(containers, fields{
			"name": name, "image": "registry.invalid/app:1." + serial, "env": env,
			"resources": fields{"requests": fields{"cpu": "100m", "memory": "128Mi"}}, "readinessProbe": fields{"httpGet": fields{"path": "/ready", "port": 8080}},
		})
		statuses = append(statuses, fields{"name": name, "ready": true, "restartCount": 0, "state": fields{"running": fields{"startedAt": stamp}}})
	}
	add(40, "v1", "Pod", fields{
		"spec":   fields{"nodeName": "node-" + serial, "containers": containers},
		"status": fields{"phase": "Running", "conditions": conditions, "containerStatuses": statuses},
	}, fields{"labels": fields{"app": "app-" + serial, "tier": "backend", "release": "stable"}})
	add(20, "v1", "ConfigMap", fields{"data": fields{"app.conf": strings.Repeat("key_"+serial+" = value\n", 200)}}, fields{})
	add(8, "v1", "Secret", fields{"data": fields{"release": strings.Repeat("c2VjcmV0", 2500)}}, fields{})
	add(12, "v1", "Event", fields{"type": "Warning", "message": "Readiness probe failed", "lastTimestamp": stamp}, fields{})
	finalizers := []string{"load.example/cleanup"}
	add(19, "load.example/v1", "Thing", fields{"spec": spec, "status": fields{"conditions": conditions[:2]}}, fields{"finalizers": finalizers})
	add(1, "load.example/v1", "Thing", fields{"spec": spec}, fields{"finalizers": finalizers, "deletionTimestamp": stamp})
	return objects
}

// ownership is the managedFields tree of a value.
func ownership(value any) fields {
	owned := fields{}
	switch value := value.(type) {
	case fields:
		for name, member := range value {
			owned["f:"+name] = ownership(member)
		}
	case []fields:
		for _, entry := range value {
			owned[fmt.Sprintf(`k:{"name":%q}`, cmp.Or(entry["name"], entry["type"]))] = ownership(entry)
		}
	}
	return owned
}
