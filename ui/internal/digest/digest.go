// Package digest turns a controller's log into what the person on call reads first: the fatal line and its causes,
// the lines about one object, and the whole log with its noise folded. It does no I/O.
//
//	d := digest.Read(lines, digest.Subject{Kind: "HelmRelease", Namespace: "shop", Name: "web"})
package digest

// Level is how grave a line is. Debug and trace lines count as Info.
type Level int

// The levels, mildest first.
const (
	Info Level = iota
	Warning
	Error
	Fatal
)

// Entry is one line of the digest, which may stand for many lines of the log.
type Entry struct {
	// Line is the 1-based number of the line that Text shows, or of the first line of a block.
	Line  int
	Level Level
	// Text is one line: time, level, message, error, then the other fields. For a fold it is a summary, such as
	// "usage text, 31 lines", or the repeated line and "(x12)".
	Text string
	// Raw holds all the original lines, and may share memory with the input.
	Raw []string
	// Folded is set where Raw holds more than Text shows.
	Folded bool
}

// Subject is the object whose lines are wanted. Namespace is empty for a cluster-scoped one.
type Subject struct{ Kind, Namespace, Name string }

// Digest is a log in reading order. In Fatal and About, repeats are gathered under the latest of them even when
// other lines fall between, so their Raw lines need not be neighbours.
type Digest struct {
	// Fatal is the line that ended the process, then the few that caused it. It is empty if the log shows no such end.
	Fatal []Entry
	// About is the lines about the subject.
	About []Entry
	// All is the whole log in order. Its Raw lines, joined, are the input.
	All []Entry
}

// Read digests the lines of one container's log.
func Read(lines []string, subject Subject) Digest {
	items := scan(lines, subject)
	var digest Digest
	if at, found := findFatal(items); found {
		items[at].Level = Fatal
		digest.Fatal = append([]Entry{items[at].Entry}, causesOf(items, at)...)
	}
	digest.About = gather(items, func(it *item) bool { return it.aboutSubject })
	digest.All = foldRepeats(items, lines)
	return digest
}
