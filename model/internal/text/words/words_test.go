package words

import "testing"

func TestWholeWordsOutsideNamesAndQuotes(t *testing.T) {
	for _, c := range []struct {
		text  string
		class Classes
		want  bool
	}{
		{"cleanup is under way", Deletion, true},
		{"the cleanroom is closed", Deletion, false},
		{`volume "delete me" is full`, Deletion, false},
		{"pod cleanup-7 is slow", Deletion, false},
		{`level=warn msg="cannot delete the disk"`, Deletion, true},
		{"java.net.UnknownHostException: db", Failure, true},
		{"no errors", Error, false},
		{"the failure domain is eu", Error, false},
		{"could not load it", Lookup, true},
		{"it isn't there: secret doesn't exist", Absent, true},
	} {
		if got := Of(c.text).Have(c.class); got != c.want {
			t.Errorf("%q: %t, want %t", c.text, got, c.want)
		}
	}
	if !OfLabel("HTTPProbeFailed").Have(Failure) || OfLabel("FailOverReady").Have(Failure) || !Head("UnsupportedFlagsUpgradeable").Have(Averted) {
		t.Error("a label is not split into its words")
	}
}
