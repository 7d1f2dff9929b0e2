package model_test

import (
	"strings"
	"testing"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/internal/text/mask"
	"github.com/holdup/holdup/model/object"
)

func TestScrub(t *testing.T) {
	const annotations = `"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"canary","copy":"{sharedparameters: canary}"},"labels":{"a":"kept"},"managedFields":[{"manager":"canary"}]`
	for kind, test := range map[object.Kind]struct{ body, lacks string }{
		object.Secret:       {`"data":{"k":"canary"},"stringData":{"k":"canary"}`, "data type metadata.annotations.copy"},
		{Name: "ConfigMap"}: {`"data":{"url":"postgres://u:canary@db","mode":"kept"}`, "metadata.annotations.copy data.url"},
		{Group: "example.com", Name: "Fence"}: {
			`"spec":{"sharedparameters":{"--ip":"canary"},"adminPassword":"canary","env":[{"name":"DB_TOKEN","value":"canary"}]},"status":{"message":"password=canary"}`,
			"metadata.annotations.copy spec.adminPassword spec.env[DB_TOKEN].value spec.sharedparameters",
		},
	} {
		document := []byte(`{"metadata":{"name":"a",` + annotations + `},` + test.body + `}`)
		if shown, err := model.Scrub(kind, document); err != nil || strings.Contains(string(shown), "canary") || !strings.Contains(string(shown), "kept") {
			t.Errorf("%s is shown as %s, %v", kind.Name, shown, err)
		}
		saved, lacks, err := model.Backup(kind, document)
		if text := string(saved); err != nil || strings.Contains(text, "canary") || strings.Contains(text, mask.Placeholder) || strings.Join(lacks, " ") != test.lacks {
			t.Errorf("%s is saved as %s, without %q, %v", kind.Name, saved, lacks, err)
		}
	}
}
