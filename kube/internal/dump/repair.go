package dump

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The messages for what people save in place of an object.
const (
	saveAgain = "save the whole output of kubectl get -o yaml"

	elided      = `part of the object was left out ("..."), which may hide the cause; ` + saveAgain
	described   = "this is the output of kubectl describe, which leaves fields out; " + saveAgain
	tabulated   = "this is a table from kubectl get, which leaves fields out; " + saveAgain
	prefixed    = "something stands before the lines of the object, such as >, line numbers or colour codes; " + saveAgain
	unindented  = "the YAML has lost its indentation; " + saveAgain
	onlyAPart   = "this is only a part of an object, with no name; " + saveAgain
	elisionMark = `[(\[<{]? ?(?:\.{3,}|…|snip(?:ped)?\b|-+ ?snip ?-+|(?:output )?(?:omitted|truncated))[^:\n"]*`
)

// sign is a pattern in a text, and what it shows.
type sign struct {
	pattern *regexp.Regexp
	cause   string
}

var (
	elisionLine  = regexp.MustCompile(`(?mi)^[ \t]*(?:- )?` + elisionMark + `$`)
	elisionValue = regexp.MustCompile(`[:,\[{] ?"(?:\.\.\.|…)"`)
	// redaction is what Troubleshoot and people write over a secret. YAML takes it for an alias.
	redaction = regexp.MustCompile(`\*{3,}`)
	// noTime is Rancher's spelling of a time that is not set, or a redacted time. Either would stop the decoding of its object.
	noTime = regexp.MustCompile(`((?:Time|Timestamp|At)": ?)"null"|((?:Time|At)": ?)"[^"]*\*\*\*[^"]*"`)

	// damages are what copying does to text. Each is looked for only in text that has failed to parse.
	damages = []sign{
		{regexp.MustCompile(`(?m)^ *\t+ *[\w-]+:`), "the YAML is indented with tabs; " + saveAgain},
		{regexp.MustCompile(`(?m)^metadata:\s*\n\w`), unindented},
		{regexp.MustCompile(`[“”]`), "an editor has changed the quotation marks; " + saveAgain},
		{regexp.MustCompile(`\x1b\[`), "the text holds colour codes; " + saveAgain},
		{regexp.MustCompile(`": ?"\[?\{"\w`), "the backslashes before quotation marks are lost, as Markdown drops them; " + saveAgain},
		{regexp.MustCompile(`(?m)^ *"[^"]*"[^<\n]* (<--|<==|←|// )[^"\n]*$`), "a remark was written into the object; " + saveAgain},
		{regexp.MustCompile(`\{\{`), "this is a template, and no saved object; " + saveAgain},
		{regexp.MustCompile(`\.\.\.[\]}]|…`), elided},
	}
)

// reparse reads text that has failed to parse once more, without its redactions and elisions. JSON is YAML too.
func (r *reading) reparse(j job, failure syntaxError) (string, error) {
	const standIn = "holdupRedactedHere"
	text := redaction.ReplaceAllString(strings.ReplaceAll(j.text, "\r", ""), standIn)
	converted, err := "", error(failure)
	if strings.Contains(text, standIn) {
		converted, err = r.toJSON(text)
	}
	if at := elisionLine.FindStringIndex(text); at != nil && errors.As(err, &failure) {
		j.part.flaws = append(j.part.flaws, flaw{j.fileLine(lineAt(text, at[0])), elided, resemblesObject(text)})
		converted, err = r.toJSON(elisionLine.ReplaceAllString(text, ""))
	}
	if !errors.As(err, &failure) {
		return strings.ReplaceAll(converted, standIn, "***"), err
	}
	for _, damage := range damages {
		if at := damage.pattern.FindStringIndex(text); at != nil {
			return "", syntaxError{line: lineAt(text, at[0]), what: damage.cause}
		}
	}
	return "", syntaxError{line: failure.line, what: failure.what + "; " + saveAgain}
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// spacedTime is how Python's YAML and JSON libraries write a time that they have parsed.
var spacedTime = regexp.MustCompile(`"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|([+-]\d\d):?(\d\d))?(?: ?(?:Z|UTC))?"`)

// withRFC3339Times spares most documents the pattern, since they have no such time.
func withRFC3339Times(document string) string {
	const spaceAt = len(`"2006-01-02`)
	for rest := document; ; rest = rest[1:] {
		at := strings.Index(rest, `"20`)
		if at < 0 || at+spaceAt >= len(rest) {
			return document
		}
		if rest = rest[at:]; rest[spaceAt] == ' ' {
			break
		}
	}
	return spacedTime.ReplaceAllStringFunc(document, func(text string) string {
		m, zone := spacedTime.FindStringSubmatch(text), "Z"
		if m[3] != "" {
			zone = m[3] + ":" + m[4]
		}
		return `"` + m[1] + "T" + m[2] + zone + `"`
	})
}

func withoutFalseTimes(document string) string {
	if !strings.Contains(document, `"null"`) && !strings.Contains(document, "***") {
		return document
	}
	return noTime.ReplaceAllString(document, "${1}${2}null")
}

// repairMetadata returns the document with metadata that decodes: numbers that lost their quotes get them back, and a
// field of any other wrong type is left out and reported.
func (p *part) repairMetadata(document, metadata gjson.Result) string {
	kept := map[string]any{}
	metadata.ForEach(func(name, value gjson.Result) bool {
		var field any = json.RawMessage(value.Raw)
		if (name.Str == "labels" || name.Str == "annotations") && value.IsObject() {
			texts := map[string]string{}
			for key, entry := range value.Map() {
				texts[key] = entry.String()
			}
			field = texts
		} else if value.Type == gjson.Number && name.Str != "generation" && name.Str != "deletionGracePeriodSeconds" {
			field = value.Raw
		}
		if alone, _ := json.Marshal(map[string]any{name.Str: field}); json.Unmarshal(alone, new(metav1.ObjectMeta)) == nil {
			kept[name.Str] = field
		} else {
			p.note(fmt.Sprintf("metadata.%.40s of %.100q cannot be read, and is left out", name.Str, metadata.Get("name").String()), true)
		}
		return true
	})
	repaired, _ := json.Marshal(kept) // holds only what has just been marshalled
	return strings.Replace(document.Raw, metadata.Raw, string(repaired), 1)
}
