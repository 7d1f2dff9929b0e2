package console

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/holdup/holdup/kube"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

const (
	// A row is fetched again once its object has changed, but no sooner than rowPause, and anyway after rowLife, since it may tell an age.
	rowPause, rowLife = time.Second, time.Minute
	// mostRequests bounds those that are under way.
	mostRequests = 6
)

// serverTable holds the cells that the API server prints for a kind. It asks for one namespace at a time.
type serverTable struct {
	columns []answer.Column
	rows    map[located[object.Key]]serverRow
	// asking has the namespaces that a request is under way for.
	asking  map[located[string]]bool
	failure error
}

type serverRow struct {
	cells   []string
	version string
	at      time.Time
}

type tableMsg struct {
	table *serverTable
	of    located[string]
	// asked are the versions that the reply is at least as new as.
	asked []*object.Object
	reply kube.Table
	err   error
}

func (t *serverTable) cells(in *env, o *object.Object) []string {
	return t.rows[located[object.Key]{in, o.Key()}].cells
}

func (t *serverTable) knows(in *env, o *object.Object) bool {
	return !t.rows[located[object.Key]{in, o.Key()}].at.IsZero()
}

func (t *serverTable) outdated(in *env, o *object.Object) bool {
	row := t.rows[located[object.Key]{in, o.Key()}]
	age := time.Since(row.at)
	return age > rowLife || age > rowPause && row.version != o.ResourceVersion && t.failure == nil
}

func (t *serverTable) request(ctx context.Context, wanted []located[*object.Object]) tea.Cmd {
	if t.asking == nil {
		t.asking, t.rows = map[located[string]]bool{}, map[located[object.Key]]serverRow{}
	}
	batches := map[located[string]][]*object.Object{}
	for _, o := range wanted {
		of := located[string]{o.in, o.value.Namespace}
		if o.in.Cluster != nil && !t.asking[of] && (batches[of] != nil || len(t.asking)+len(batches) < mostRequests) {
			batches[of] = append(batches[of], o.value)
		}
	}
	var commands []tea.Cmd
	for of, asked := range batches {
		name := ""
		if t.asking[of] = true; len(asked) == 1 {
			name = asked[0].Name
		}
		commands = append(commands, func() tea.Msg {
			reply, err := of.in.Cluster.Table(ctx, asked[0].Type, of.value, name)
			return tableMsg{t, of, asked, reply, err}
		})
	}
	return tea.Batch(commands...)
}

func (t *serverTable) take(msg tableMsg) {
	delete(t.asking, msg.of)
	if t.failure = msg.err; t.columns == nil {
		t.columns = msg.reply.Columns
	}
	// In a fleet, another cluster may serve another version of the kind.
	alike := slices.EqualFunc(t.columns, msg.reply.Columns, func(a, b answer.Column) bool { return a.Name == b.Name })
	for _, o := range msg.asked {
		row := serverRow{version: o.ResourceVersion, at: time.Now()}
		if alike {
			row.cells = msg.reply.Rows[o.Name]
		}
		t.rows[located[object.Key]{msg.of.in, o.Key()}] = row
	}
}
