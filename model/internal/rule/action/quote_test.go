package action_test

import (
	"flag"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/holdup/holdup/model/internal/rule/action"
)

// TestMain seeds the property tests. The flag -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "3"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const escaped = `(?:[\w./:=@,+-]|\\[0-7]{3})*`

var (
	shellPart = regexp.MustCompile(`^(?:([\w./:=@,+-]+)|'([^']*)'|\\(')|\$'(` + escaped + `)'|"\$\(printf '((?:[\w./:=@,+]|\\[0-7]{3})` + escaped + `)'\)")`)
	octal     = regexp.MustCompile(`\\[0-7]{3}`)
)

// unquote reads one word as a shell does, and refuses anything that a shell would split, expand or run.
func unquote(quoted string) (word string, inert bool) {
	for rest := quoted; rest != ""; {
		m := shellPart.FindStringSubmatch(rest)
		if m == nil {
			return word, false
		}
		rest, word = rest[len(m[0]):], word+m[1]+m[2]+m[3]+octal.ReplaceAllStringFunc(m[4]+m[5], func(escape string) string {
			value, _ := strconv.ParseUint(escape[1:], 8, 8)
			return string([]byte{byte(value)})
		})
	}
	return word, quoted != "" && quoted[0] != '=' && !strings.ContainsFunc(quoted, unicode.IsControl)
}

func expectRoundTrip(t interface{ Fatalf(string, ...any) }, word string) {
	if got, inert := unquote(action.Quote(word)); got != word || !inert {
		t.Fatalf("%q is quoted as %s, which reads %q (inert: %t)", word, action.Quote(word), got, inert)
	}
}

func TestQuotedWordsReadBack(t *testing.T) {
	words := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a'\\$` \n;=~\""))))
	rapid.Check(t, func(t *rapid.T) { expectRoundTrip(t, words.Draw(t, "word")) })
}

func FuzzQuote(f *testing.F) {
	for _, word := range []string{"", "web-0", "it's", "$(date)", "=ls", "a\nb", "\xff\x1b[2J"} {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) { expectRoundTrip(t, word) })
}
