package names

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/holdup/holdup/model/object"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

var served = []*object.Type{
	{Kind: object.Service, Version: "v1", Resource: "services", Aliases: []string{"svc"}},
	{Kind: object.Kind{Group: "serving.example.dev", Name: "Service"}, Version: "v1", Resource: "services", Aliases: []string{"ksvc"}},
	{Kind: object.Kind{Group: "apps", Name: "Deployment"}, Version: "v1", Resource: "deployments", Aliases: []string{"deploy"}},
}

func TestKindsAsKubectlSpellsThem(t *testing.T) {
	const core, serving, deployment = "services.v1", "services.serving.example.dev", "deployments.apps"
	for spelling, want := range map[string][]string{
		"svc": {core}, "KSVC": {serving}, "Service": {core, serving}, core: {core}, "services.": {core}, "services.v1.": {core},
		"service.serving": {serving}, "services.v1.serving.example.dev": {serving},
		"deploy": {deployment}, "DEPLOYMENTS.apps": {deployment}, "deployment.v1.apps": {deployment}, "deployment.batch": nil, "dep": nil,
	} {
		var got []string
		for _, found := range Types(spelling, served) {
			got = append(got, Qualified(found))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s means %v, want %v", spelling, got, want)
		}
	}
}

func TestEveryFormOfANameAgrees(t *testing.T) {
	word := rapid.StringMatching(`[a-zA-Z0-9.:$ -]{1,12}`)
	rapid.Check(t, func(t *rapid.T) {
		kind, namespace, name := word.Draw(t, "kind"), word.Draw(t, "namespace"), word.Draw(t, "name")
		for want, forms := range map[Name][][]string{
			{kind, "", name}:        {{kind + "/" + name}, {kind, name}},
			{kind, namespace, name}: {{kind, namespace + "/" + name}, {kind + "/" + namespace + "/" + name}},
		} {
			for _, args := range forms {
				if got, err := Parse(args); got != want || err != nil {
					t.Fatalf("%q gives %v, %v", args, got, err)
				}
			}
		}
	})
}

func TestMalformedNames(t *testing.T) {
	for _, args := range [][]string{{}, {"pod"}, {"pod/"}, {"/x"}, {"pod/a", "pod/b"}, {"pod", "a", "b"}, {"pod/a/b/c"}} {
		if got, err := Parse(args); err == nil {
			t.Errorf("%q gives %v", args, got)
		}
	}
}

func TestNear(t *testing.T) {
	if got := Near("ordrs", []string{"billing", "orders", "ordrs-old", "others"}); !slices.Equal(got, []string{"orders", "ordrs-old"}) {
		t.Errorf("got %v", got)
	}
}

func FuzzNames(f *testing.F) {
	f.Add("deploy.v1.apps", "shop/web")
	f.Fuzz(func(t *testing.T, first, second string) {
		name, err := Parse([]string{first, second})
		if err == nil && (name.Kind != first || strings.TrimPrefix(name.Namespace+"/"+name.Name, "/") != second) {
			t.Errorf("%q %q gives %v", first, second, name)
		}
		for _, found := range Types(first, served) {
			if !slices.Equal(Types(Qualified(found), served), []*object.Type{found}) {
				t.Errorf("%s does not name one kind", Qualified(found))
			}
		}
		if len(first) < 200 && !slices.Contains(Near(first, []string{first, second}), first) {
			t.Errorf("%q is not near itself", first)
		}
	})
}
