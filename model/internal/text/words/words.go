// Package words is the one vocabulary by which holdup reads what programs write. It matches whole words, so that a
// "cleanroom" is no cleanup, and leaves out names and quotes, so that renaming an object changes nothing.
//
//	words.Of(`cannot delete "failover-1"`).Have(words.Deletion)
package words

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/holdup/holdup/model/internal/data/memo"
)

// Classes is a set of the vocabulary's classes.
type Classes uint64

// The classes. vocabulary.yaml says what each means.
const (
	harmless Classes = 1 << iota
	Fault
	Failure
	Error
	Inability
	HardError
	BadState
	Absent
	Lookup
	Expired
	Waiting
	Progress
	UnderWay
	Remaining
	Retry
	Deletion
	Block
	Prevention
	Blocked
	Protection
	Order
	Pause
	Cancelled
	Ready
	Goal
	FaultType
	Bare
	Averted
	StateField
	PastField
	OtherField
)

// classNames are in the order of the constants.
var classNames = strings.Fields(`harmless fault failure error inability hardError badState absent lookup expired waiting progress underWay remaining retry
	deletion block prevention blocked protection order pause cancelled ready goal faultType bare averted stateField pastField otherField`)

// Have reports whether any of the classes is among these.
func (c Classes) Have(classes Classes) bool { return c&classes != 0 }

//go:embed vocabulary.yaml
var document []byte

type phrase struct {
	words   []string
	classes Classes
}

// vocabulary holds the phrases by their first word.
var vocabulary = sync.OnceValue(func() map[string][]phrase {
	var lists map[string]string
	if err := yaml.Unmarshal(document, &lists); err != nil || len(lists) != len(classNames) {
		panic(fmt.Sprint("the vocabulary does not match its classes: ", err))
	}
	classes := map[string]Classes{}
	var add func(name string, class Classes)
	add = func(name string, class Classes) {
		for entry := range strings.SplitSeq(lists[name], ", ") {
			if other, included := strings.CutPrefix(entry, "+"); included {
				add(other, class)
			} else {
				classes[entry] |= class
			}
		}
	}
	for i, name := range classNames {
		add(name, 1<<i)
	}
	phrases := map[string][]phrase{}
	for text, class := range classes {
		p := phrase{strings.Fields(text), class}
		phrases[p.words[0]] = append(phrases[p.words[0]], p)
	}
	return phrases
})

var negations = []string{"no", "not", "non", "without", "zero", "0", "ignore", "ignored", "any"}

// OfLabel reads a reason, a state, or the name of a field or a condition, all of which is words.
func OfLabel(label string) Classes { return remembered(label) }

var remembered = memo.Of(classify)

func classify(label string) (found Classes) {
	all := split(label)
	for i := 0; i < len(all); i++ {
		var here Classes
		for _, p := range vocabulary()[all[i]] {
			if !slices.Equal(p.words, all[i:min(len(all), i+len(p.words))]) {
				continue
			}
			if here |= p.classes; p.classes == harmless {
				here, i = 0, i+len(p.words)-1
				break
			}
		}
		if i == 0 || !slices.Contains(negations, all[i-1]) || i > 1 && (all[i-2] == "could" || all[i-2] == "can") {
			found |= here
		}
	}
	return found
}

// Of reads a sentence.
func Of(text string) Classes { return OfLabel(withoutNames(text)) }

// split cuts at marks and at the capitals of CamelCase, and returns the words in lower case.
func split(text string) []string {
	letters := []rune(text)
	var out strings.Builder
	for i, letter := range letters {
		switch {
		case !unicode.IsLetter(letter) && !unicode.IsDigit(letter):
			letter = ' '
		case i > 0 && unicode.IsUpper(letter) && (!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])):
			out.WriteByte(' ')
		}
		out.WriteRune(unicode.ToLower(letter))
	}
	return strings.Fields(out.String())
}

var (
	// A quotation after "error=" or "message:" is itself what a program says, and has spaces.
	quotation = regexp.MustCompile("([=:] ?)?\\\\?(?:\"[^\"\\n]*\"|`[^`\\n]*`|\\B'[^'\\n]*'\\B)")
	// Kubernetes' names, addresses and paths are in lower case, and have a mark inside. A class may follow its package.
	name = regexp.MustCompile(`[\w.-]*(?:/+[\w.~%-]+)+|\b[a-z0-9]+(?:[-._]+[a-z0-9]+)+\b`)
)

// withoutNames reads the two ends of a long text: an error says what failed at its start, and why at its end.
func withoutNames(text string) string {
	const end = 600
	if len(text) > 2*end {
		text = text[:end] + "\n" + text[len(text)-end:]
	}
	if strings.ContainsAny(text, "\"'`") {
		text = quotation.ReplaceAllStringFunc(text, func(quoted string) string {
			if strings.ContainsAny(quoted[:1], "=:") && strings.Contains(quoted[2:], " ") {
				return quoted
			}
			return " x "
		})
	}
	if !strings.ContainsAny(text, "-._/") {
		return text
	}
	return name.ReplaceAllStringFunc(text, func(found string) string {
		if found == "back-off" || found == "non-existent" {
			return found
		}
		return "x"
	})
}

// Head reads the last word of a label, which is what a condition's type asserts.
func Head(label string) Classes {
	all := split(label)
	if len(all) == 0 {
		return 0
	}
	head := all[len(all)-1]
	if classes := OfLabel(head); classes != 0 || !strings.HasSuffix(head, "able") {
		return classes
	}
	return Averted
}
