package api

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	protobufcodec "k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/holdup/holdup/model"
	"github.com/holdup/holdup/model/object"
)

func TestASiftedListKeepsOnlyTheBodiesOfTroubledPods(t *testing.T) {
	ready := []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	list := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	for name, status := range map[string]corev1.PodStatus{
		"ready": {Conditions: ready}, "done": {Phase: corev1.PodSucceeded}, "pending": {Phase: corev1.PodPending},
		"looping": {Conditions: ready, ContainerStatuses: []corev1.ContainerStatus{{RestartCount: 7}}},
	} {
		spec := corev1.PodSpec{NodeName: "n1", Containers: []corev1.Container{{Env: []corev1.EnvVar{{Name: "KEY", Value: "hunter2"}}}}}
		list.Items = append(list.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec, Status: status})
	}
	asJSON, _ := json.Marshal(list)
	asProtobuf, _ := runtime.Encode(protobufcodec.NewSerializer(nil, nil), list)
	for _, reply := range [][]byte{asJSON, asProtobuf} {
		hasBody := map[string]bool{}
		_, err := readList(bytes.NewReader(reply), QueryFor(pods.Type, object.Scope{Select: object.Troubled}), func(o *object.Object) {
			if hasBody[o.Name] = o.Body != nil; o.Body != nil && (!strings.Contains(o.Body.JSON(), "n1") || strings.Contains(o.Body.JSON(), "hunter2")) {
				t.Errorf("the body is %s", o.Body.JSON())
			}
		})
		if want := map[string]bool{"ready": false, "done": false, "pending": true, "looping": true}; err != nil || !maps.Equal(hasBody, want) {
			t.Errorf("got %v, %v", hasBody, err)
		}
	}
}

func TestThePodsThatAreNotDecodedAreNeverTroubled(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	containers := func() (all []corev1.ContainerStatus) {
		for range random.IntN(3) {
			all = append(all, corev1.ContainerStatus{
				Name: "Ready", Ready: true, RestartCount: []int32{0, 0, 0, 1, 5, 256}[random.IntN(6)], State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			})
		}
		return all
	}
	spared := 0
	for range 2000 {
		status := corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: containers(), InitContainerStatuses: containers()}
		for _, name := range []corev1.PodConditionType{corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady} {
			if holds := []corev1.ConditionStatus{"", "True", "True", "False", "Unknown"}[random.IntN(5)]; holds != "" {
				status.Conditions = append(status.Conditions, corev1.PodCondition{Type: name, Status: holds})
			}
		}
		if encoded, _ := status.Marshal(); readyWithoutRestarts(encoded) {
			if spared++; model.PodIsTroubled(&status) {
				t.Fatalf("passed over %v", status)
			}
		}
	}
	if spared < 100 {
		t.Errorf("only %d of 2,000 were spared decoding", spared)
	}
}
