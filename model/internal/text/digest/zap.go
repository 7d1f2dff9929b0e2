package digest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// parseJSON reads zap's JSON, and that of other loggers with the usual keys.
func (r *record) parseJSON(line string) bool {
	if !strings.HasPrefix(line, "{") || !strings.HasSuffix(strings.TrimSpace(line), "}") {
		return false
	}
	r.setMembers(line)
	// Under these keys the message stands only where no usual key holds one.
	for _, key := range [...]string{"event", "M", "log", "text"} {
		if at := slices.IndexFunc(r.fields, func(f field) bool { return f.key == key }); r.message == "" && at >= 0 {
			r.message = r.fields[at].value
			r.fields = slices.Delete(r.fields, at, at+1)
		}
	}
	if strings.Contains(r.thrown, r.err) {
		r.err = r.thrown
	}
	r.time = readableTime(r.time)
	if !r.hasLevel && r.err != "" && r.value("v") == "" {
		// Kubernetes' own JSON has no level: errors are the lines without a verbosity.
		r.level, r.hasLevel = Error, true
	}
	return r.message != "" || r.hasLevel
}

func (r *record) setMembers(object string) {
	gjson.Parse(object).ForEach(func(key, value gjson.Result) bool {
		switch name := key.Str; {
		case (name == "fields" || name == "attr") && value.IsObject():
			r.setMembers(value.Raw)
		case name == "t" && value.IsObject(): // MongoDB's time
			r.set("time", value.Get("$date").Str)
		case (name == "log" || name == "error" || name == "err") && value.IsObject():
			value.ForEach(func(inner, value gjson.Result) bool {
				r.set(name+"."+inner.Str, value.String())
				return true
			})
		case value.Type == gjson.String:
			r.set(name, value.Str)
		case value.Type != gjson.Null:
			r.set(name, value.Raw)
		}
		return true
	})
}

// parseConsole reads zap's console form, "time level [logger] [caller] message [JSON]", and any other line that
// starts with a time.
func (r *record) parseConsole(line string) bool {
	stamp, rest := cutTime(line)
	if stamp == "" {
		return false
	}
	if r.parseKlog(rest) {
		return true
	}
	r.time = readableTime(stamp)
	word, after := cutWord(rest)
	if r.level, r.hasLevel = levelNamed(strings.Trim(word, "[]:")); r.hasLevel || strings.HasPrefix(word, "LEVEL(-") {
		rest, r.hasLevel = after, true
	} else {
		r.level, r.levelInMessage = levelInHeader(rest)
	}
	if at := strings.Index(rest, `{"`); at > 0 && isSpace(rest[at-1]) && gjson.Valid(rest[at:]) {
		r.message = strings.TrimSpace(rest[:at])
		r.setMembers(rest[at:])
	} else {
		r.message = rest
	}
	for _, key := range [...]string{"logger", "caller"} {
		if column, after, found := strings.Cut(r.message, "\t"); found && r.hasLevel {
			if strings.Contains(column, ".go:") {
				key = "caller"
			}
			r.fields, r.message = append(r.fields, field{key, column}), after
		}
	}
	return true
}

// cutTime splits off a leading ISO time, a date and a clock time, or zap's seconds since 1970.
func cutTime(line string) (stamp, rest string) {
	word, rest := cutWord(line)
	switch {
	case startsLike(word, "0000-00-00T00:00"), startsLike(word, "0.0000") && strings.HasSuffix(word, "e+09"):
		return word, rest
	case (startsLike(word, "0000-00-00") || startsLike(word, "0000/00/00")) && startsLike(rest, "00:00:00"):
		clock, after := cutWord(rest)
		return word + " " + clock, after
	}
	return "", line
}

// readableTime turns seconds or milliseconds since 1970 into UTC, and leaves other times as they are.
func readableTime(stamp string) string {
	if strings.Contains(stamp, ":") {
		return stamp
	}
	number, err := strconv.ParseFloat(stamp, 64)
	if number >= 1e9 && number < 1e10 {
		number *= 1000
	}
	if err == nil && number >= 1e12 && number < 1e13 {
		return time.UnixMilli(int64(number)).UTC().Format("2006-01-02T15:04:05.000Z")
	}
	return stamp
}
