package dump

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/holdup/holdup/model"
)

const logOpening = "==== START logs for container "

var logHeading = regexp.MustCompile(`^` + logOpening + `(\S+) of pod ([^\s/]+)/(\S+) ====`)

func opensLog(line []byte) bool { return bytes.HasPrefix(line, []byte(logOpening)) }

// logOpenedBy reads the line with which cluster-info dump begins a log, and returns the words that will end it.
func logOpenedBy(line []byte) (key logKey, closing []byte, ok bool) {
	match := logHeading.FindSubmatch(line)
	if match == nil {
		return logKey{}, nil, false
	}
	key = logKey{namespace: string(match[2]), pod: string(match[3]), container: string(match[1])}
	return key, bytes.Replace(match[0], []byte("START"), []byte("END"), 1), true
}

// storedLog is the end of a log, or the path of a file to read it from when it is asked for.
type storedLog struct {
	path string
	tail packed
	cut  bool
}

// logShelf keeps the ends of logs. When they outgrow the budget it halves them all, so that the last ones read are not lost.
type logShelf struct {
	logs map[logKey]storedLog
	// byName has each key under its Pod and under its container, either of which may be the Pod's name.
	byName     map[string][]logKey
	fileTail   int
	tail       int
	used, room int
	scratch    []byte
}

func newLogShelf(l limits) *logShelf {
	return &logShelf{logs: map[logKey]storedLog{}, byName: map[string][]logKey{}, fileTail: l.logTail, tail: l.logTail, room: l.logBytes}
}

func (s *logShelf) putPath(key logKey, path string) {
	if info, err := os.Stat(path); err == nil && (info.Size() > 0 || !s.has(key)) {
		s.store(key, storedLog{path: path})
	}
}

func (s *logShelf) has(key logKey) bool {
	_, has := s.logs[key]
	return has
}

// put reads a log to the end of the text, or else up to closing, which may begin in the middle of a line.
func (s *logShelf) put(key logKey, text *cursor, closing []byte) {
	log := s.scratch[:0]
	// The slack keeps the closing words whole, and lets lastLines see that something is missing.
	keep := s.tail + 2*maxFragment
	for fragment := text.fragment(); len(fragment) > 0; fragment = text.fragment() {
		if closing != nil && !text.midLine && opensLog(fragment) {
			break
		}
		if len(log) > 2*keep {
			log = log[:copy(log, log[len(log)-keep:])]
		}
		log = append(log, fragment...)
		text.advance(len(fragment))
		if closing != nil && bytes.Contains(fragment, []byte("=")) {
			if before, closed := bytes.CutSuffix(bytes.TrimRight(log, "\r\n"), closing); closed {
				log = before
				break
			}
		}
	}
	s.scratch = log
	if len(log) > 0 || !s.has(key) {
		tail, cut := lastLines(log, s.tail)
		s.store(key, storedLog{tail: pack(tail), cut: cut})
	}
	for s.used > s.room && s.tail > 0 {
		s.halve()
	}
}

func (s *logShelf) store(key logKey, log storedLog) {
	s.used += len(log.tail) - len(s.logs[key].tail)
	if !s.has(key) {
		for _, name := range slices.Compact([]string{key.pod, key.container}) {
			s.byName[name] = append(s.byName[name], key)
		}
	}
	s.logs[key] = log
}

func (s *logShelf) halve() {
	s.tail /= 2
	for key, log := range s.logs {
		if log.path != "" {
			continue
		}
		if tail, cut := lastLines(log.tail.unpack(), s.tail); cut {
			s.store(key, storedLog{tail: pack(tail), cut: true})
		}
	}
}

func (s *logShelf) get(key logKey) (text []byte, cut, ok bool) {
	log := s.logs[key]
	if log.path == "" {
		text = log.tail.unpack()
	} else {
		var err error
		if text, err = readEnd(log.path, int64(s.fileTail)+1); err != nil {
			return nil, false, false
		}
	}
	// Hiding a short password lengthens the text, hence the second trim.
	text, cut = lastLines(text, s.fileTail)
	text, grew := lastLines([]byte(model.Redact(string(text))), s.fileTail)
	return text, log.cut || cut || grew, true
}

func readEnd(path string, size int64) ([]byte, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	end, err := opened.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(opened, max(0, end-size), size))
}

// lastLines returns the whole lines within the last size bytes, or those bytes if one line fills them.
func lastLines(text []byte, size int) (tail []byte, cut bool) {
	if len(text) <= size {
		return text, false
	}
	tail = text[len(text)-size-1:]
	if _, lines, _ := bytes.Cut(tail, []byte("\n")); len(lines) > 0 {
		return lines, true
	}
	return tail[1:], true
}
