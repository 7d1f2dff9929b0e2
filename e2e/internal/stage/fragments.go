package stage

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// inline writes plain data on one line, to be placed in YAML.
func inline(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only maps, slices and strings get here.
	}
	return string(text)
}

// ago returns a quoted timestamp that lies in the past.
func ago(age time.Duration) string { return inline(metav1.NewTime(time.Now().Add(-age))) }

// agoMicro is ago for the fields that demand microseconds.
func agoMicro(age time.Duration) string { return inline(metav1.NewMicroTime(time.Now().Add(-age))) }

// ownedBy is an owner reference that holds its owner's foreground deletion.
func ownedBy(owner Ref) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %q, controller: true, blockOwnerDeletion: true}",
		owner.APIVersion, owner.Kind, owner.Name, owner.UID)
}

// Condition is a status condition that has held for Age.
type Condition struct {
	Type, Status, Reason, Message string
	Age                           time.Duration
}

// String writes the condition as YAML.
func (c Condition) String() string {
	return fmt.Sprintf("{type: %q, status: %q, reason: %q, message: %q, lastTransitionTime: %s}",
		c.Type, c.Status, c.Reason, c.Message, ago(c.Age))
}
