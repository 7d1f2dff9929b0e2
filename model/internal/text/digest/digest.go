// Package digest turns a container's log into what the person on call reads first: the fatal line and its causes,
// the lines about one object, and the whole log with its noise folded. It does no I/O.
//
//	d := digest.Read(lines, digest.Subject{Kind: "HelmRelease", Namespace: "shop", Name: "web"}, false)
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
	// Basis says how the first line of Fatal was chosen.
	Basis Basis
	// About is the lines about the subject.
	About []Entry
	// All is the whole log in order. Its Raw lines, joined, are the input.
	All []Entry
}

// Basis is the reason why a line leads.
type Basis int

// The reasons, strongest first.
const (
	// MarkedFatal is a line that shows by itself that it ended the process.
	MarkedFatal Basis = iota
	// StopSignal is the line with which the process began an orderly stop.
	StopSignal
	LastError
	LastLine
)

// Title heads the lines that lead for this reason.
func (b Basis) Title() string {
	return [...]string{"Fatal, and what led to it", "It was told to stop", "Last error before it exited", "Last line before it exited"}[b]
}

// Read digests the lines of one container's log. Failed says that the container exited with an error, which its log
// need not show. Then, if no line is marked fatal, its last error leads, or else its last line.
func Read(lines []string, subject Subject, failed bool) Digest {
	items := scan(lines, subject)
	digest := leadsOf(items, failed)
	digest.All = foldRepeats(items, lines)
	return digest
}

// leadsOf is a digest without All.
func leadsOf(items []item, failed bool) (digest Digest) {
	if at, basis, found := findLead(items, failed); found {
		if digest.Basis = basis; basis == MarkedFatal {
			items[at].Level = Fatal
		}
		digest.Fatal = append([]Entry{items[at].Entry}, causesOf(items, at, basis)...)
	}
	digest.About = gather(items, func(it *item) bool { return it.aboutSubject })
	return digest
}
