package dump

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const (
	flowA = `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}}`
	flowB = `{apiVersion: v1, kind: Pod, metadata: {name: b, namespace: shop}}`
	kyaml = `---
{
  apiVersion: "v1",
  items: [{
    metadata: {
      name: "a",
      namespace: "shop",
    },
  }, {
    metadata: {
      name: "b",
      namespace: "shop",
    },
  }],
  kind: "PodList",
}
`
)

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") + "\n" }

func TestEveryLayoutGivesTheSameObjects(t *testing.T) {
	a, b := pod("a"), pod("b")
	layouts := map[string]string{
		"JSON list":                indented(listOf(a, b)),
		"minified list":            minified(listOf(a, b)),
		"unindented list":          string(must(json.MarshalIndent(listOf(a, b), "", ""))),
		"JSON lines":               minified(a) + "\n" + minified(b) + "\n",
		"JSON run together":        minified(a) + minified(b),
		"JSON array":               indented([]fields{a, b}),
		"JSON between markers":     "# note\n---\n" + indented(a) + "---\n" + indented(b),
		"JSON kind after items":    indented(podListOf(a, b)),
		"JSON kind before items":   `{"kind":"PodList","apiVersion":"v1","items":` + indented(podListOf(a, b)["items"]) + "}",
		"JSON after a warning":     "Warning: v1 Endpoints is deprecated\n" + indented(listOf(a, b)),
		"lists in a list":          indented(listOf(podListOf(a), listOf(b))),
		"YAML list":                asYAML(listOf(a, b)),
		"YAML kind after items":    asYAML(podListOf(a, b)),
		"YAML items indented":      "apiVersion: v1\nkind: List\nitems: # two\n\n" + indent(asYAML([]fields{a})) + "# next\n" + indent(asYAML([]fields{b})),
		"YAML indented as a whole": indent(asYAML(listOf(a, b))),
		"YAML sequence":            asYAML([]fields{a, b}),
		"YAML documents":           "%YAML 1.1\n---\n---\n# none\n--- # a\n" + asYAML(a) + "...\n---\n" + asYAML(b) + "---",
		"YAML lists appended":      asYAML(listOf(a)) + asYAML(podListOf()) + asYAML(listOf(b)),
		"YAML objects appended":    asYAML(a) + asYAML(b),
		"YAML with a warning":      "items:\n- " + flowA + "\nWarning: deprecated\n- " + flowB,
		"YAML, then JSON":          asYAML(a) + indented(b),
		"with a kubeconfig":        asYAML(a) + "---\napiVersion: v1\nkind: Config\nusers:\n- name: me\n---\n" + asYAML(b),
		"flow documents":           "--- " + flowA + "\n---\n" + flowB,
		"flow list":                "{apiVersion: v1, kind: List, items: [\n" + flowA + ",\n" + flowB + "]}",
		"flow items":               "apiVersion: v1\nitems: [\n" + flowA + ",\n" + flowB + "\n]\nkind: List",
		"kyaml":                    kyaml,
		"nearly kyaml":             strings.Replace(kyaml, "  }, {\n", "  },\n  {\n    apiVersion: v1, kind: Pod,\n", 1),
		"anchors across items": "items:\n- apiVersion: &v v1\n  kind: Pod\n  metadata: &id001\n    name: a\n    namespace: shop\n" +
			"- apiVersion: *v\n  kind: Pod\n  metadata:\n    <<: *id001\n    name: b\n",
		"anchors by way of another item": "items:\n- {apiVersion: &v v1, kind: List, items: []}\n- &a {apiVersion: *v, kind: Pod, metadata: {name: a, namespace: shop}}\n" +
			"- <<: *a\n  metadata: {name: b, namespace: shop}\n",
		"prompts":                              "$ kubectl get pod a -o yaml\n" + asYAML(a) + "[root@n1 ~]# k get pod b -ojson\n" + indented(b) + "[root@n1 ~]# ",
		"other prompts":                        "me@n1:~/x$ oc get po -oyaml\n" + asYAML(listOf(a)) + "➜  ~ cat b.yaml\n" + asYAML(b) + "PS C:\\Users\\me> ",
		"a bare command":                       "kubectl -n shop get pod a -o yaml\n" + asYAML(a) + "kubectl -n shop get pod b -o yaml\n" + asYAML(b),
		"here-document":                        "cat <<EOF | kubectl apply -f -\n" + asYAML(listOf(a, b)) + "EOF\n",
		"prompts with spaces":                  asYAML(a) + "me [ ~ ]$ \n" + asYAML(b) + "~/git on main\n❯ \n",
		"fences":                               "### It hangs: why?\nSteps:\n- delete it: now: please\n- wait\n\n```yaml\n" + asYAML(a) + "```\nAnd [this](x) one:\n~~~\n" + indented(b) + "~~~\nThanks!\n",
		"an indented fence":                    "1. Look:\n\n" + indent("```\n"+asYAML(a)+"```\n```\n"+asYAML(b)+"```"),
		"backticks on the object's own lines":  "`" + strings.TrimSpace(asYAML(a)) + "`\nand\n```" + minified(b) + "```\n",
		"a fence that closes on the last line": "```yaml\n" + strings.TrimSpace(asYAML([]fields{a, b})) + "```\nthanks\n",
		"backticks in a fenced value":          "```\n" + asYAML(a) + "note: run `ls`\n---\n" + asYAML(b) + "```\n",
		"a question right below":               asYAML(a) + "Why does it hang?\n\n" + asYAML(b) + "It is the same here.",
		"prose around":                         "Here it is:\n\n" + asYAML(listOf(a, b)) + "\nAny ideas? Note: it is old.\n",
		"no-break spaces":                      strings.ReplaceAll(asYAML(listOf(a, b)), "  ", "\u00a0 "),
		"ends of documents":                    asYAML(a) + "...\n" + asYAML(b) + "...\n",
		"discovery in a list":                  indented([]fields{a, {"kind": "APIResourceList", "apiVersion": "v1", "resources": []fields{}}, b}),
		"logs between lists":                   indented(podListOf(a)) + logBlock("a", "main", minified(pod("quoted"))+"\n---\nhalf a line") + asYAML(podListOf(b)),
	}
	windows := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	savings := map[string]func(string) string{
		"clean": func(text string) string { return text },
		"CRLF":  windows,
		"BOM":   func(text string) string { return "\ufeff" + text },
		"UTF-16": func(text string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows(text)))
		},
		"gzip": gzipOf, "zstd": zstdOf,
	}
	for layout, text := range layouts {
		for saving, save := range savings {
			t.Run(layout+"/"+saving, func(t *testing.T) {
				d := mustRead(t, []Input{{Path: "-", Reader: iotest.HalfReader(strings.NewReader(save(text)))}})
				equal(t, "flaws", flawsOf(d), nil)
				equal(t, "objects", namesOf(d), "Pod shop/a, Pod shop/b")
			})
		}
	}
}

func TestABrokenDocumentCostsOnlyItself(t *testing.T) {
	a, b, c := pod("a"), pod("b"), pod("c")
	jsonList, yamlList := indented(listOf(a, b, c)), asYAML(listOf(a, b, c))
	swap := func(text, old, broken string) string { return strings.Replace(text, old, broken, 1) }
	upTo := func(text, end string) string {
		before, _, _ := strings.Cut(text, end)
		return before
	}
	cases := []struct{ name, text, kept, flaw string }{
		{"bad literal", swap(jsonList, `"b"`, `b`), "ac", "in:16: the JSON is not valid"},
		{"lost quote", swap(jsonList, `"b"`, `"b`), "ac", "in:16: the JSON is not valid"},
		{"extra opening", swap(jsonList, `"b"`, `{"b"`), "ac", "in:16: the JSON is not valid"},
		{"extra closing", swap(jsonList, `"name": "b",`, `"name": "b"}},"x":[{}],`), "abc", "in:16: the list holds something that is no object"},
		{"last item left open", swap(jsonList, `"c"`, `["c"`), "ab", "in:25: the JSON is not valid"},
		{"minified", swap(minified(listOf(a, b, c)), `"b"`, `b`), "ac", "in:1: the JSON is not valid"},
		{"JSON cut off", upTo(jsonList, `"b"`), "a", "in:16: the JSON is cut off"},
		{"JSON cut off, then more", upTo(jsonList, `"b"`) + "\n" + indented(c), "ac", "in:16: the JSON is cut off"},
		{"JSON line cut off", minified(a) + "\n" + upTo(minified(b), `,"metadata`) + "\n" + minified(c), "ac", "in:2: the JSON is cut off"},
		{"JSON envelope", swap(jsonList, `"List"`, `List`), "abc", "in:29: the JSON is not valid"},
		{"comma before the last bracket", minified(a) + "\n" + swap(minified(b), "}}", "},}"), "a", "in:2: the JSON is not valid"},
		{"a sentence that a terminal wrapped", asYAML(a) + "---\n" + swap(asYAML(b), "name: b", "name: b\nIt goes on."), "a", "the YAML is not valid"},
		{"YAML item", swap(yamlList, "name: b", "name: b: c"), "ac", "in:11: the YAML is not valid"},
		{"YAML envelope", swap(yamlList, "kind: List", "kind: List: x"), "abc", "in:18: the YAML is not valid"},
		{"YAML document", asYAML(a) + "---\n" + swap(asYAML(b), "name: b", "name: @") + "---\n" + asYAML(c), "ac", "in:10: the YAML is not valid"},
		{"YAML cut off", upTo(yamlList, "kind: List"), "abc", "in:18: the list is cut off"},
		{"YAML items run together", swap(yamlList, "shop\n- ", "shop\n  "), "ac", "in:3: two objects have run together"},
		{"kyaml item", swap(kyaml, `"b"`, `@`), "a", "in:11: the YAML is not valid"},
		{"unknown alias", swap(yamlList, "name: b", "name: *b"), "ac", "in:8: the YAML is not valid"},
		{"no name", swap(yamlList, "name: b", "uid: b"), "ac", "in:8: Pod has no name"},
		{"no kind", asYAML(listOf(a, fields{"metadata": b["metadata"]})), "a", `in:8: "b" has no apiVersion or no kind`},
		{"bad metadata", swap(yamlList, "name: b", "name: [b]"), "ac", "in:8: metadata.name of"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			d := mustRead(t, piped(c.text))
			kept := ""
			for _, o := range objectsOf(d) {
				kept += o.Name
			}
			equal(t, "kept", kept, c.kept)
			if flaws := flawsOf(d); len(flaws) == 0 || len(flaws) > 2 || !strings.Contains(flaws[0], c.flaw) {
				t.Fatalf("flaws are %q, want %q", flaws, c.flaw)
			}
		})
	}
}

// awkwardText is made of what a splitter might take for structure.
var awkwardText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"\n", `"`, `\`, "{", "}", "[", "]", "- ", "---", "items:", "kind: List", " &a ", ": *a", "# ", "'", "é", "1", "true", " ",
	logOpening + "c of pod n/p ====", strings.Repeat("x", maxFragment-3),
}), 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })

func TestAnyTextSurvivesEveryFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(awkwardText, 1, 4).Draw(t, "texts")
		var pods []fields
		for i, text := range texts {
			pods = append(pods, pod(fmt.Sprint("p", i)))
			pods[i]["metadata"].(fields)["labels"] = fields{"text": text}
		}
		write := rapid.SampledFrom([]func(any) string{indented, minified, asYAML}).Draw(t, "format")
		wrap := rapid.SampledFrom([]func(...fields) fields{listOf, podListOf}).Draw(t, "list")
		d := mustRead(t, piped(write(wrap(pods...))))
		var got []string
		for _, o := range objectsOf(d) {
			got = append(got, o.Labels.Get("text"))
		}
		equal(t, "flaws", flawsOf(d), nil)
		equal(t, "labels", got, texts)
	})
}

func TestDamageWithinAnItemSparesTheOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]func(any) string{indented, asYAML}).Draw(t, "format")(listOf(pod("a"), pod("victim"), pod("c")))
		// The damage stays off the left margin, where a bracket rightly begins a new document.
		at := strings.Index(text, "victim") + rapid.IntRange(-9, 6).Draw(t, "offset")
		damage := rapid.StringOfN(rapid.RuneFrom([]rune(`"{}[]\:,'@`)), 1, 3, -1).Draw(t, "damage")
		names := strings.Split(namesOf(mustRead(t, piped(text[:at]+damage+text[at:]))), ", ")
		if !slices.Contains(names, "Pod shop/a") || !slices.Contains(names, "Pod shop/c") {
			t.Fatalf("kept only %q", names)
		}
	})
}

// FuzzListsReadAsOneDocument holds the splitter against the YAML library: cutting a list into items changes nothing.
func FuzzListsReadAsOneDocument(f *testing.F) {
	for _, value := range []string{
		"x", "|\n        a\n\n        - b\n        ...", ">-\n        $ kubectl get\n        ```", "'a\n\n        b'", `"a\` + "\n        b\"",
		"&id x", "*first", "!!str 1", "x # c\n# d", "x\n\n- metadata: {name: c, namespace: shop, labels: {text: *first}}", "\n        x",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		item := "- metadata:\n    name: %s\n    namespace: shop\n    labels:\n      text: %s\n"
		text := "apiVersion: v1\nitems:\n" + fmt.Sprintf(item, "a", "&first one") + fmt.Sprintf(item, "b", value) + fmt.Sprintf(item, "z", "last") + "kind: PodList\n"
		var parsed any
		err := yaml.Unmarshal([]byte(text), &parsed)
		whole, unfit := json.Marshal(parsed)
		// The parser also takes a value that goes on at the margin, or after a line end other than \n. No program writes these.
		if err != nil || unfit != nil || offLayout.MatchString(value) {
			t.Skip()
		}
		labels := func(text string) (all []string) {
			for _, o := range objectsOf(mustRead(t, piped(text))) {
				all = append(all, fmt.Sprint(o.Name, o.Labels))
			}
			return all
		}
		equal(t, "objects", labels(text), labels(string(whole)))
	})
}

var offLayout = regexp.MustCompile("[\r\u0085\u00a0\u2028\u2029]|\n[^ \n#-]|\n-[^ ]|(?s)[\"'[{].*\n-")

func FuzzRead(f *testing.F) {
	list := listOf(pod("a"), pod("b"))
	for _, seed := range []string{
		indented(list), minified(podListOf(pod("a"))), asYAML(list) + logBlock("a", "main", "x"), kyaml,
		"items:\n- &a " + flowA + "\n- <<: *a\n", gzipOf(flowA), contents{"a.yaml": flowA}.tar(), contents{"a.yaml": flowA}.zip("/"),
	} {
		f.Add(seed)
	}
	small := standardLimits
	small.objectBytes, small.aliasBytes = mebibyte, mebibyte
	f.Fuzz(func(t *testing.T, text string) {
		d, err := read(piped(text), Options{Complete: false}, small)
		if err != nil {
			equal(t, "lines of the error", strings.Count(err.Error(), "\n"), 0)
			return
		}
		for _, o := range objectsOf(d) {
			document, kept := d.Document(o.Key())
			if o.Name == "" || !json.Valid([]byte(o.Body.JSON())) || kept != (o.Deletion != nil) || kept && !json.Valid(document) {
				t.Fatalf("%s has body %s and document %s", o, o.Body.JSON(), document)
			}
		}
	})
}
