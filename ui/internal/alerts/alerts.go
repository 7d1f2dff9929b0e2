// Package alerts reads alerts as they reach people: as JSON from Alertmanager or Prometheus, or as pasted labels.
package alerts

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/answer"
)

// MaxSize is far above the largest storm of alerts.
const MaxSize = 16 << 20

// List is the alerts that fire. Passed counts those that are resolved, or that never stand for trouble.
type List struct {
	Firing []answer.Alert
	Passed int
}

func (l *List) add(alert answer.Alert, resolved bool) {
	switch name := alert.Name(); {
	case len(alert) == 0:
	case resolved || name == "Watchdog" || name == "InfoInhibitor":
		l.Passed++
	default:
		l.Firing = append(l.Firing, alert)
	}
}

// Read parses a stream of text.
func Read(r io.Reader) (List, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return List{}, err
	} else if len(data) > MaxSize {
		return List{}, fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	return Parse(string(data))
}

var startsAsJSON = regexp.MustCompile(`^(?:\{\s*["}]|\[\s*[{\]])`)

// Parse tells JSON from labels by how the text begins.
func Parse(text string) (list List, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return list, errors.New("it is empty")
	}
	// Prometheus also quotes the names of labels.
	if startsAsJSON.MatchString(text) && !strings.Contains(text[:min(len(text), 80)], `"="`) {
		return parseJSON(text)
	}
	if list = parseLabels(text); len(list.Firing)+list.Passed == 0 {
		err = errors.New("it holds no labels such as alertname=KubePodCrashLooping, and is no JSON from Alertmanager or Prometheus")
	}
	return list, err
}

func parseJSON(text string) (list List, err error) {
	// jq prints one value after another.
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return list, fmt.Errorf("it is no valid JSON: %w", err)
		}
		whole := gjson.ParseBytes(value)
		for _, path := range []string{"data.alerts", "data.result", "alerts"} {
			if inner := whole.Get(path); inner.IsArray() {
				whole = inner
			}
		}
		for _, entry := range whole.Array() {
			set, alert := entry, answer.Alert{}
			if labels := entry.Get("labels"); labels.IsObject() {
				set = labels
			} else if metric := entry.Get("metric"); metric.IsObject() {
				set = metric
			} else if !entry.Get("alertname").Exists() {
				return list, errors.New(strings.TrimSuffix("its JSON holds no alerts with labels: "+entry.Get("error").Str, ": "))
			}
			for name, label := range set.Map() {
				alert[name] = label.String()
			}
			list.add(alert, entry.Get("status").Str == "resolved" || entry.Get("state").Str == "inactive")
		}
	}
	return list, nil
}

var (
	decoration = strings.NewReplacer("*", "", "`", "", "•", " ", "“", `"`, "”", `"`, "\u00a0", " ", `\_`, "_")
	pair       = regexp.MustCompile(`(?:^|[\s{,(])"?([a-zA-Z_]\w*)"?\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s,})]+))`)
	// colonPair is a line of its own, since any sentence may hold a colon.
	colonPair = regexp.MustCompile(`^[\s>-]*([a-z_]\w*)\s*:\s+"?([^\s"]+)"?\s*$`)
	heading   = regexp.MustCompile(`(?i)^[\s>-]*(labels|details|annotations|source|silence)\s*:`)
	state     = regexp.MustCompile(`(?i)\[(firing|resolved)\b[^\]]*\]\s*(\w*)|^\s*(?:alerts |\[\d+\] )?(firing|resolved):?\s*$`)
	named     = regexp.MustCompile(`([A-Z]\w*)\s*\{`)
)

func parseLabels(text string) (list List) {
	alert, title, resolved, skipping := answer.Alert{}, "", false, false
	finish := func() {
		if len(alert) > 0 && alert.Name() == "" && title != "" {
			alert["alertname"] = title
		}
		list.add(alert, resolved)
		alert = answer.Alert{}
	}
	set := func(name, value string) {
		if _, again := alert[name]; again {
			finish()
		}
		alert[name] = value
	}
	for line := range strings.Lines(decoration.Replace(text)) {
		if m := state.FindStringSubmatch(line); m != nil {
			finish()
			title, resolved, skipping = cmp.Or(m[2], title), strings.EqualFold(m[1]+m[3], "resolved"), false
		}
		if m := heading.FindStringSubmatch(line); m != nil {
			finish()
			skipping = !strings.EqualFold(m[1], "labels") && !strings.EqualFold(m[1], "details")
		}
		if skipping || strings.Contains(line, "://") && !strings.Contains(line, "{") {
			continue
		}
		for part := range strings.SplitAfterSeq(line, "}") {
			if strings.Contains(part, "{") {
				finish()
			}
			for _, m := range pair.FindAllStringSubmatch(part, -1) {
				set(m[1], m[2]+m[3]+m[4])
			}
			if m := named.FindStringSubmatch(part); m != nil && m[1] != "ALERTS" && alert.Name() == "" {
				alert["alertname"] = m[1]
			}
		}
		if m := colonPair.FindStringSubmatch(line); m != nil {
			set(m[1], m[2])
		}
	}
	finish()
	return list
}
