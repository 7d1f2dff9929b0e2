package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/session"
	"github.com/holdup/holdup/ui/internal/text"
)

// format is -o.
type format string

const (
	asTable format = "table"
	asWide  format = "wide"
	asJSON  format = "json"
	asYAML  format = "yaml"
)

var formats = []string{string(asTable), string(asWide), string(asJSON), string(asYAML)}

func (f *format) Set(value string) error {
	if !slices.Contains(formats, value) {
		return errors.New("it must be table, wide, json or yaml")
	}
	*f = format(value)
	return nil
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "FORMAT" }
func (f *format) isData() bool   { return *f == asJSON || *f == asYAML }

func (c *cli) addOutputFlags(command *cobra.Command) *cobra.Command {
	command.Flags().VarP(&c.output, "output", "o", "table, wide, json or yaml")
	command.Flags().BoolVar(&c.exitCode, "exit-code", false, "exit with 3 for findings, and 4 for none but with blind spots")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// document is the schema holdup/v1.
type document[T any] struct {
	Schema     string                        `json:"schema"`
	ObservedAt time.Time                     `json:"observedAt"`
	Clusters   []clusterStatus               `json:"clusters,omitempty"`
	BlindSpots answer.List[answer.BlindSpot] `json:"blindSpots"`
	TooYoung   int                           `json:"tooYoung"`
	Items      answer.List[T]                `json:"items"`
}

// emit prints items as data, or for people, and sets the exit code.
func emit[T any](c *cli, view session.View, items []T, findings bool, forPeople func() error) error {
	doc := newDocument(view, items)
	doc.Clusters = c.fleet.statuses()
	return emitDocument(c, view, doc, findings, forPeople)
}

func newDocument[T any](view session.View, items []T) document[T] {
	return document[T]{Schema: "holdup/v1", ObservedAt: view.ObservedAt, BlindSpots: view.BlindSpots, TooYoung: view.TooYoung + view.YoungDeletions, Items: items}
}

func (c *cli) remarkAbsentNamespace(view session.View) {
	if view.NamespaceAbsent && len(view.Focus) == 0 {
		c.remark(fmt.Sprintf("Namespace %q does not exist.", view.Question.Namespace))
	}
}

// knownNamespace fails for a namespace of which nothing is known, since an empty answer would pass for a healthy one.
func knownNamespace(view session.View, err error) (session.View, error) {
	if err == nil && view.NamespaceUnknown {
		err = fmt.Errorf("namespace %q does not exist", view.Question.Namespace)
	}
	return view, err
}

// emitDocument is emit for a document that has more than items.
func emitDocument[D any](c *cli, view session.View, doc D, findings bool, forPeople func() error) error {
	c.remarkAbsentNamespace(view)
	if c.exitCode && findings {
		c.code = exitFindings
	} else if c.exitCode && len(view.BlindSpots) > 0 {
		c.code = exitBlindSpots
	}
	if !c.output.isData() {
		defer c.blindSpots(view.BlindSpots)
		return forPeople()
	}
	data, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	if c.output == asJSON {
		data = append(escapeInvisible(data, asJSON), '\n')
	} else if data, err = toYAML(data); err != nil {
		return err
	}
	_, err = c.Out.Write(data)
	return err
}

// remark writes to stderr, which keeps stdout for the answer.
func (c *cli) remark(line string) { _, _ = fmt.Fprintln(c.Err, text.Clean(line)) }

func (c *cli) blindSpots(spots []answer.BlindSpot) {
	most := 5
	if len(spots) == 0 {
		return
	} else if c.output == asWide {
		most = len(spots)
	}
	c.remark(present.Count(len(spots), "blind spot") + ", which may hide more:")
	for _, spot := range spots[:min(len(spots), most)] {
		c.remark(present.BlindSpot(spot).String())
	}
	if len(spots) > most {
		c.remark(fmt.Sprintf("* and %d more; %s lists them all", len(spots)-most, c.unfolds()))
	}
}

// table prints rows, the first of which is the heading. The columns after the narrow ones need -o wide.
func (c *cli) table(rows [][]string, narrow int, empty string) error {
	if len(rows) == 1 {
		if empty != "" {
			c.remark(empty)
		}
		return nil
	}
	writer, ascii := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', 0), c.painter().ASCII
	for _, row := range rows {
		if c.output != asWide {
			row = row[:narrow]
		}
		for i, cell := range row {
			if row[i] = text.Clean(cell); cell == "" {
				row[i] = "-"
			} else if ascii {
				row[i] = text.ASCII(row[i])
			}
		}
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t"))
	}
	return writer.Flush()
}
