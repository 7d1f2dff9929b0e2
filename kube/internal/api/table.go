package api

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Table is what kubectl get prints, less the name and the age.
type Table struct {
	Columns []answer.Column
	// Rows are by name.
	Rows map[string][]string
}

// Table lists a kind in one namespace, or with a name only that object. The reply holds no object.
func (c *Client) Table(ctx context.Context, t *object.Type, namespace, name string) (Table, error) {
	table := Table{Rows: map[string][]string{}}
	// A proxy that knows no tables would answer with the data.
	if t.Kind == object.Secret {
		return table, nil
	}
	request := At(c.whole.Get(), t, namespace).SetHeader("Accept", jsonType+";g=meta.k8s.io;v=v1;as=Table").Param("includeObject", "None").Param("resourceVersion", "0")
	if name != "" {
		request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String())
	}
	document, err := fetch(ctx, request.MaxRetries(0))
	var reply metav1.Table
	if err != nil {
		return table, err
	} else if err := utiljson.Unmarshal(document, &reply); err != nil {
		return table, err
	}
	nameAt := slices.IndexFunc(reply.ColumnDefinitions, func(column metav1.TableColumnDefinition) bool { return column.Name == "Name" })
	if nameAt < 0 {
		return table, errors.New("the reply is no table")
	}
	for i, column := range reply.ColumnDefinitions {
		if i == nameAt || column.Name == "Age" || column.Name == "Created At" {
			continue
		}
		table.Columns = append(table.Columns, answer.Column{Name: column.Name, Wide: column.Priority > 0})
		for _, row := range reply.Rows {
			if len(row.Cells) == len(reply.ColumnDefinitions) {
				of := fmt.Sprint(row.Cells[nameAt])
				table.Rows[of] = append(table.Rows[of], cell(fmt.Sprint(row.Cells[i])))
			}
		}
	}
	return table, nil
}

func cell(value string) string {
	if value == "<nil>" || value == "<none>" {
		return ""
	}
	return model.Redact(value)
}
