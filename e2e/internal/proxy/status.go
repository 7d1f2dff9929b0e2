package proxy

import (
	"encoding/json"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

func statusOf(failure *apierrors.StatusError) *metav1.Status {
	status := failure.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return &status
}

// refuse answers a request with an error.
func refuse(writer http.ResponseWriter, refusal *apierrors.StatusError) {
	status := statusOf(refusal)
	writer.Header().Set("Content-Type", runtime.ContentTypeJSON)
	writer.WriteHeader(int(status.Code))
	_ = json.NewEncoder(writer).Encode(status) // A client that has left needs no answer.
}

// failWatch accepts a watch and sends the error as its only event, in the encoding that the client prefers.
func failWatch(writer http.ResponseWriter, request *http.Request, failure *apierrors.StatusError) {
	mediaType, contentType := runtime.ContentTypeJSON, runtime.ContentTypeJSON
	if strings.HasPrefix(request.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		mediaType, contentType = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+";stream=watch"
	}
	codec, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	status := runtime.EncodeOrDie(codec.Serializer, statusOf(failure))
	event := runtime.EncodeOrDie(codec.StreamSerializer, &metav1.WatchEvent{
		Type: string(watch.Error), Object: runtime.RawExtension{Raw: []byte(status)},
	})
	writer.Header().Set("Content-Type", contentType)
	_, _ = codec.StreamSerializer.NewFrameWriter(writer).Write([]byte(event))
}
