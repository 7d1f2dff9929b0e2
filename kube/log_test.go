package kube

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestReadingALogIsBounded(t *testing.T) {
	var long strings.Builder
	for i := range 3 * maxLogLines {
		fmt.Fprintln(&long, i)
	}
	for name, c := range map[string]struct {
		text  string
		lines int
		last  string
		cut   bool
	}{
		"short":     {"one\r\ntwo", 2, "two", false},
		"many":      {long.String(), maxLogLines, fmt.Sprint(3*maxLogLines - 1), true},
		"long line": {strings.Repeat("x", 3*maxLogLine) + "\nnext\n", 2, "next", true},
		"password":  {"fence_ipmilan --password=canary --ip=host\n", 1, "fence_ipmilan --password=[redacted] --ip=host", false},
	} {
		var got Log
		err := readLog(strings.NewReader(c.text), Log{}, false, func(log Log) { got = log })
		if err != nil || len(got.Lines) != c.lines || slices.Index(got.Lines, c.last) != c.lines-1 || got.Cut != c.cut {
			t.Errorf("%s: %d lines, cut %t, %v", name, len(got.Lines), got.Cut, err)
		}
	}
}
