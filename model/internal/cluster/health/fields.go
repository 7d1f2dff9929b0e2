package health

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/text/mask"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/internal/text/words"
	"github.com/holdup/holdup/model/object"
)

// This file keeps, of a status of any shape, the few words that may say how the object is doing.

// field is one word or a boolean in a status. Message is what stands beside it.
type field struct {
	Path    string `json:"path"`
	Value   string `json:"value"`
	Message string `json:"message,omitempty"`
}

func (f field) String() string { return f.Path + " is " + f.Value }

func fieldsOf(o *object.Object) []field {
	if o.Body == nil || !strings.Contains(o.Body.JSON(), `"states":`) {
		return nil // most have none, and decoding costs more than all other conventions
	}
	return object.As[struct{ Derived struct{ States []field } }](o).Derived.States
}

// statesIn keeps the words near the top, which a printer column may name. Of those further down it keeps the states that are faults.
// Lists are left out, since they often hold the past.
func statesIn(whole gjson.Result) (found []field) {
	const most, longest, shallow, deepest = 16, 40, 2, 5
	var search func(parent gjson.Result, path string, depth int)
	search = func(parent gjson.Result, path string, depth int) {
		message := func() string {
			return cmp.Or(parent.Get("message").Str, parent.Get("reason").Str, parent.Get("error").Str)
		}
		parent.ForEach(func(name, value gjson.Result) bool {
			word := value.IsBool() || value.Type == gjson.Number && name.Str == "state" || value.Type == gjson.String && value.Str != "" && len(value.Str) <= longest &&
				!strings.ContainsFunc(value.Str, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' && r != ' ' })
			if !word && !value.IsObject() || name.Str == "message" || name.Str == "reason" || strings.HasSuffix(strings.ToLower(name.Str), "name") || strings.HasSuffix(name.Str, "amespace") {
				return true
			}
			switch named := words.OfLabel(name.Str); {
			case named.Have(words.PastField|words.OtherField) || mask.SecretName(name.Str):
			case !word && depth < deepest:
				search(value, path+name.Str+".", depth+1)
			case word && named.Have(words.StateField|words.Goal|words.Fault) && depth <= shallow, word && depth == 1 && !strings.ContainsAny(value.Str, "- "),
				word && named.Have(words.StateField) && (words.OfLabel(value.Str).Have(words.Fault|words.BadState) || reportsError(message(), false)):
				found = append(found, field{path + name.Str, value.String(), report.Summary(mask.Text(message()))})
			}
			return len(found) < most
		})
	}
	if status := whole.Get("status"); status.IsObject() {
		search(status, "", 1)
		found = append(found, shortfall(status)...)
	}
	return found
}

// short is the value of a count that is below the one that is wanted.
const short = "too low"

// shortfall compares a count such as currentHealthy with one such as expectedMachines.
func shortfall(status gjson.Result) []field {
	var has, wanted int64
	var path string
	status.ForEach(func(name, value gjson.Result) bool {
		if value.Type != gjson.Number {
			return true
		}
		if named := words.OfLabel(name.Str); named.Have(words.OtherField) && !named.Have(words.PastField) && !strings.HasPrefix(name.Str, "target") {
			wanted = cmp.Or(wanted, value.Int())
		} else if named.Have(words.Goal) && (path == "" || value.Int() > has) {
			path, has = name.Str, value.Int()
		}
		return true
	})
	if path == "" || has >= wanted {
		return nil
	}
	return []field{{path, short, fmt.Sprintf("%s is %d, and %d are wanted", path, has, wanted)}}
}
