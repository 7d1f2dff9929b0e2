package dump

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// yamlDocument is a document being cut by its indentation into list items and the rest, its envelope.
type yamlDocument struct {
	*splitter
	line, column int
	// flow is set for a document in brackets, whose keys need not begin their lines.
	flow     bool
	envelope []byte
	gap      gap
	keys     []string

	// inItems is set where an entry of a sequence would be an item.
	inItems    bool
	list       *list
	itemColumn int
	// itemLine is where the item in scratch began, or zero between items.
	itemLine int
	anchors  anchors
}

// topKey matches a line that holds a key, and captures the key and the first byte of a value on that line.
var topKey = regexp.MustCompile(`^["']?([\w.-]+)["']? *:(?:\s+([^\s#])|\s|$)`)

// singleKeys occur once in a document. A second one begins another, as when output was appended with no separator.
var singleKeys = []string{"apiVersion", "kind", "metadata", "items"}

func (s *splitter) splitYAML() {
	first := s.text.fragment()
	column := indentOf(first)
	d := &yamlDocument{
		splitter: s, line: s.text.line, column: column, anchors: anchors{},
		flow: first[column] == '{' || first[column] == '[', inItems: isEntry(first[column:]),
	}
	for line := first; len(line) > 0 && s.refused() == nil; line = s.text.fragment() {
		if !s.text.midLine && !d.beginLine(line) {
			break
		}
		line = s.text.fragment()
		if d.itemLine != 0 {
			s.scratch = append(s.scratch, line...)
			s.fits(s.scratch, d.itemLine)
		} else {
			d.envelope = append(d.envelope, line...)
			s.fits(d.envelope, d.line)
		}
		s.text.advance(len(line))
	}
	d.endItem()
	d.endDocument()
}

func isEntry(content []byte) bool {
	return content[0] == '-' && (len(content) == 1 || isSpace(content[1]))
}

// beginLine decides whether the line goes to an item or to the envelope. It reports false if it begins something else.
func (d *yamlDocument) beginLine(line []byte) bool {
	column := indentOf(line)
	if column == len(line) || line[column] == '#' || d.itemLine != 0 && column > d.itemColumn {
		return true
	}
	content := line[column:]
	if column == 0 && d.text.line > d.line && d.endsBefore(line) {
		return false
	}
	switch {
	case d.flow:
		d.beginFlowLine(content, column)
	case d.inItems && isEntry(content) && (d.list == nil || column == d.itemColumn):
		d.beginItem(column)
	case column <= d.column:
		if key := topKey.FindSubmatch(content); key != nil {
			return d.beginKey(string(key[1]), len(key[2]) > 0)
		}
	case d.list == nil:
		d.inItems = false
	}
	return true
}

// beginFlowLine cuts a list laid out as kubectl's kyaml: "items: [{", then "}, {" between items. Other layouts stay whole.
func (d *yamlDocument) beginFlowLine(content []byte, column int) {
	const opening = "items: ["
	content = bytes.TrimSpace(content)
	switch {
	case d.list == nil && column == d.column+2 && string(content) == opening+"{":
		d.envelope = append(d.envelope, opening...)
		d.text.advance(column + len(opening))
	case d.itemLine != 0 && bytes.HasPrefix(content, []byte("}")):
		d.scratch = append(d.scratch, '}')
		d.endItem()
		rest := bytes.TrimLeft(content[1:], ", ")
		if d.text.advance(column + len(content) - len(rest)); string(rest) != "{" {
			return
		}
	default:
		return
	}
	d.beginItem(column)
	d.scratch = append(d.scratch, "- "...)
}

func (d *yamlDocument) endsBefore(line []byte) bool {
	return isDocumentMarker(line) || bytes.HasPrefix(line, []byte(logOpening)) || !d.flow && line[0] == '{' && d.atJSON()
}

func (d *yamlDocument) beginKey(key string, hasValue bool) bool {
	if slices.Contains(d.keys, key) {
		return false
	}
	if slices.Contains(singleKeys, key) {
		d.keys = append(d.keys, key)
	}
	d.endItem()
	// Entries cannot belong to a key that has its value, so the items go on after a stray line such as kubectl's warnings.
	d.inItems = key == "items" && !hasValue || d.list != nil && hasValue
	return true
}

func (d *yamlDocument) beginItem(column int) {
	d.endItem()
	if d.list == nil {
		d.list, d.itemColumn, d.gap.after = &list{}, column, d.text.line-d.line
	}
	d.itemLine, d.scratch = d.text.line, d.scratch[:0]
}

func (d *yamlDocument) endItem() {
	if d.itemLine == 0 {
		return
	}
	p := d.newPart(d.itemLine)
	p.list = d.list
	d.gap.lines += d.text.line - d.itemLine
	d.itemLine = 0
	item := job{part: p, text: string(d.scratch), syntax: yamlEntry}
	if mayLink(item.text) {
		// Later items may refer to this one's anchors, so it cannot wait its turn.
		var ok bool
		if item, ok = d.toJSON(item, d.anchors); !ok {
			return
		}
	}
	d.decoders.submit(item)
}

func (d *yamlDocument) endDocument() {
	p := d.newPart(d.line)
	p.gap = d.gap
	document := job{part: p, text: string(d.envelope), syntax: yamlWhole}
	if d.list != nil {
		var ok bool
		if document, ok = d.toJSON(document, anchors{}); !ok {
			return
		}
		d.list.typeMeta = typeMetaOf(gjson.Parse(document.text))
		// kubectl prints the kind last, and YAML has no other sign of a missing end.
		if d.list.apiVersion != "" && d.list.kind == "" {
			d.reportList(d.text.line, "the list is cut off before its kind", true)
		}
	}
	d.decoders.submit(document)
}
