package kube

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model"
)

// A log is read from its end, within these bounds.
const (
	maxLogLines = 5000
	maxLogLine  = 16 << 10
	logBeat     = 200 * time.Millisecond
)

// Log is the end of a container's log.
type Log struct {
	Lines []string
	// Cut is set where earlier lines, or the ends of overlong ones, were left out.
	Cut bool
	// Previous is set for the log of the container before the present one.
	Previous bool
}

func readLog(body io.Reader, log Log, follow bool, deliver func(Log)) error {
	type line struct {
		text string
		cut  bool
	}
	lines := make(chan line, 256)
	var failure error
	go func() {
		defer close(lines)
		reader := bufio.NewReaderSize(body, maxLogLine)
		for failure == nil {
			start, more, err := reader.ReadLine()
			if failure = err; err != nil {
				return
			}
			lines <- line{model.Redact(strings.ToValidUTF8(string(start), "?")), more}
			for more && failure == nil {
				_, more, failure = reader.ReadLine()
			}
		}
	}()
	flush := func() {
		if extra := len(log.Lines) - maxLogLines; extra > 0 {
			log.Lines, log.Cut = slices.Clone(log.Lines[extra:]), true
		}
		log.Lines = slices.Clip(log.Lines)
	}
	var due <-chan time.Time
	if follow {
		due = time.After(logBeat)
	}
	for {
		select {
		case l, open := <-lines:
			if !open {
				flush()
				deliver(log)
				if errors.Is(failure, io.EOF) {
					return nil
				}
				return failure
			}
			if log.Lines, log.Cut = append(log.Lines, l.text), log.Cut || l.cut; len(log.Lines) > 2*maxLogLines {
				flush()
			}
			if follow && due == nil {
				due = time.After(logBeat)
			}
		case <-due:
			flush()
			deliver(log)
			due = nil
		}
	}
}
