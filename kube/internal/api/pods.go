package api

import (
	"encoding/json"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

// This file reads a list of whole Pods. No field selector tells a Pod that is not ready, so the status of each has to
// be looked at. Only the few that are troubled are decoded any further.

// The fields of Pod, PodStatus, PodCondition and ContainerStatus that are read.
const (
	podStatus = 3

	statusConditions, statusContainers, statusInitContainers = 2, 8, 10
	conditionType, conditionStatus                           = 1, 2
	containerRestarts                                        = 5
)

// eachField visits the fields of a message. The value of one that is not length-delimited is its encoding.
func eachField(message []byte, visit func(field protowire.Number, value []byte) error) error {
	for len(message) > 0 {
		field, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		value := message[protowire.SizeTag(field):size]
		if wireType == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if err := visit(field, value); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}

// fieldOf returns a field of a message, which is empty if it has none.
func fieldOf(message []byte, wanted protowire.Number) (found []byte, err error) {
	err = eachField(message, func(field protowire.Number, value []byte) error {
		if field == wanted {
			found = value
		}
		return nil
	})
	return found, err
}

// readyWithoutRestarts recognises the status of most Pods without decoding it.
func readyWithoutRestarts(status []byte) bool {
	ready, restarted := false, false
	err := eachField(status, func(field protowire.Number, value []byte) error {
		switch field {
		case statusConditions:
			if name, err := fieldOf(value, conditionType); string(name) != string(corev1.PodReady) {
				return err
			}
			holds, err := fieldOf(value, conditionStatus)
			ready = string(holds) == string(corev1.ConditionTrue)
			return err
		case statusContainers, statusInitContainers:
			encoded, err := fieldOf(value, containerRestarts)
			restarts, _ := protowire.ConsumeVarint(encoded)
			restarted = restarted || restarts > 0
			return err
		}
		return nil
	})
	return err == nil && ready && !restarted
}

// troubledPod returns a Pod with its body, or nil for one whose metadata is enough.
func troubledPod(q Query, item []byte, terminating bool) (*object.Object, error) {
	status, err := fieldOf(item, podStatus)
	if err != nil || !terminating && readyWithoutRestarts(status) {
		return nil, err
	}
	var pod corev1.Pod // only now, since it is large and lies on the heap
	if err = pod.Status.Unmarshal(status); err != nil || !terminating && !model.PodIsTroubled(&pod.Status) {
		return nil, err
	}
	pod = corev1.Pod{}
	if err = pod.Unmarshal(item); err != nil {
		return nil, err
	}
	document, err := json.Marshal(&pod)
	if err != nil {
		return nil, err
	}
	return q.intake.Decode(q.Type, string(document))
}

// troubledInJSON is for a server or proxy that does not answer in protobuf.
func troubledInJSON(document []byte) bool {
	var status corev1.PodStatus
	return json.Unmarshal([]byte(gjson.GetBytes(document, "status").Raw), &status) != nil || model.PodIsTroubled(&status)
}
