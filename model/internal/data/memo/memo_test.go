package memo

import (
	"strconv"
	"strings"
	"testing"
)

func TestShortTextsAreComputedOnceUntilThereAreTooMany(t *testing.T) {
	calls := map[string]int{}
	length := Of(func(text string) int { calls[text]++; return len(text) })
	long := strings.Repeat("x", longest+1)
	for range 2 {
		if length("Ready") != 5 || length(long) != len(long) {
			t.Fatal("the value differs")
		}
	}
	if calls["Ready"] != 1 || calls[long] != 2 {
		t.Errorf("got %v", calls)
	}
	for i := range most {
		length(strconv.Itoa(i))
	}
	if length("Ready"); calls["Ready"] != 2 {
		t.Error("nothing was forgotten")
	}
}
