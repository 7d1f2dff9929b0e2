package common

import (
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/object"
)

// APIServer stands in for the Service of that name, where that is not visible.
func APIServer() *object.Object {
	services := &object.Type{Kind: object.Service, Version: "v1", Resource: "services", Namespaced: true}
	return &object.Object{Type: services, Namespace: fields.APIServer.Namespace, Name: fields.APIServer.Name, Body: object.NewBody("{}", "")}
}
