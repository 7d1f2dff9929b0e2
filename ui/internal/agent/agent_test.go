package agent

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/holdup/holdup/ui/internal/text"
)

func words(most int) *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", "\r", "\u2028", "\u0085", "\x1b[2J", "\xff", "Page 1 of 2.", strings.Repeat("é", 900), strings.Repeat("word\n", 300)}))
	return rapid.Map(rapid.SliceOfN(piece, 0, most), func(pieces []string) string { return strings.Join(pieces, "") })
}

func TestEveryPageIsShortAndQuotedAndNothingIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		answer, remarks := words(30).Draw(t, "answer"), rapid.SampledFrom([]string{"", "1 blind spot\n"}).Draw(t, "remarks")
		var read strings.Builder
		for number, more := 1, true; more; number++ {
			page, err := Page(answer, remarks, number)
			if err != nil || len(page) > Limit || !utf8.ValidString(page) {
				t.Fatalf("page %d has %d bytes: %v", number, len(page), err)
			}
			lines := strings.FieldsFunc(strings.TrimPrefix(page, preface), func(r rune) bool { return r != '\t' && unicode.IsControl(r) || r == '\u2028' || r == '\u2029' })
			if more = len(lines) > 0 && strings.HasPrefix(lines[len(lines)-1], "Page "); more {
				lines = lines[:len(lines)-1]
			}
			if remarks != "" {
				if lines[len(lines)-1] != "> 1 blind spot" {
					t.Fatalf("page %d lacks the remarks: %q", number, page)
				}
				lines = lines[:len(lines)-1]
			}
			for _, line := range lines {
				quoted, found := strings.CutPrefix(line, ">")
				if read.WriteString(quoted); !found {
					t.Fatalf("%q is not quoted", line)
				}
			}
		}
		var want strings.Builder
		for line := range strings.SplitSeq(answer, "\n") {
			want.WriteString(text.Clean(line))
		}
		if got := strings.ReplaceAll(read.String(), " ", ""); got != strings.ReplaceAll(want.String(), " ", "") {
			t.Fatalf("the pages hold %q", got)
		}
	})
}

func TestRemarksThatDoNotFitFollowTheAnswer(t *testing.T) {
	remarks := strings.Repeat("a kind is forbidden\n", 200) + "the last one\n"
	page, err := Page("No problems.\n", remarks, 1)
	if err != nil || strings.Count(page, "a kind is forbidden") != 200 || !strings.Contains(page, "the last one") {
		t.Errorf("got %v\n%s", err, page)
	}
	if _, err := Page("short", "", 2); err == nil {
		t.Error("a short answer has a second page")
	}
}
