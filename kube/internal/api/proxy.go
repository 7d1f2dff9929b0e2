package api

import (
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/holdup/holdup/model/object"
)

// throughProxy asks for whole objects where a list of metadata alone is refused. An access proxy such as Teleport
// filters each reply, and passes no form that it does not know. Secrets stay unread.
func throughProxy[T any](c *Client, q Query, send func(Query) (T, error)) (T, error) {
	secret := q.Type.Kind == object.Secret
	q.Whole = q.Whole || c.wholeOnly.Load() && !secret
	reply, refusal := send(q)
	if q.Whole || !refusesForm(refusal) {
		return reply, refusal
	} else if secret {
		return reply, apierrors.NewForbidden(schema.GroupResource{Resource: q.Type.Resource}, "", errors.New("a list of their metadata alone is refused, and holdup does not ask for their data"))
	}
	q.Whole = true
	reply, err := send(q)
	if err == nil {
		c.wholeOnly.Store(true)
	}
	return reply, err
}

// refusesForm leaves out a server that is overloaded, which a larger reply would hurt, and a lack of rights.
func refusesForm(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return false
	}
	switch status.Status().Code {
	case http.StatusBadRequest, http.StatusNotAcceptable, http.StatusUnsupportedMediaType, http.StatusNotImplemented:
		return true
	case http.StatusForbidden:
		return !strings.Contains(status.Error(), " cannot ")
	}
	return strings.Contains(status.Error(), "PartialObjectMetadata")
}
