package proxy

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault handles a request in the server's place, and may pass it on.
type Fault func(writer http.ResponseWriter, request *http.Request, server http.Handler)

// When limits a fault to the requests that match.
func (f Fault) When(matches func(*http.Request) bool) Fault {
	return func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		if matches(request) {
			f(writer, request, server)
		} else {
			server.ServeHTTP(writer, request)
		}
	}
}

// On limits a fault to the lists and watches of one resource.
func (f Fault) On(resource string) Fault {
	return f.When(func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/"+resource) })
}

// Delay holds each request back.
func Delay(duration time.Duration) Fault {
	return func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		select {
		case <-time.After(duration):
			server.ServeHTTP(writer, request)
		case <-request.Context().Done():
		}
	}
}

// Drop ends each request without an answer.
func Drop() Fault {
	return func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
}

// Throttle answers 429, and asks for a second's pause.
func Throttle() Fault {
	return func(writer http.ResponseWriter, _ *http.Request, _ http.Handler) {
		writer.Header().Set("Retry-After", "1")
		refuse(writer, apierrors.NewTooManyRequests("too many requests, please try again later", 1))
	}
}

// RejectToken answers 401 to one token, as if it had expired.
func RejectToken(token string) Fault {
	return Fault(func(writer http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refuse(writer, apierrors.NewUnauthorized("Unauthorized"))
	}).When(func(request *http.Request) bool { return request.Header.Get("Authorization") == "Bearer "+token })
}

// CutShort breaks each reply off halfway, and each watch before it begins.
func CutShort() Fault {
	return func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		if !IsWatch(request.URL) {
			whole := httptest.NewRecorder()
			server.ServeHTTP(whole, request)
			for _, name := range []string{"Content-Type", "Content-Encoding"} {
				writer.Header()[name] = whole.Header()[name]
			}
			writer.WriteHeader(whole.Code)
			_, _ = writer.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
			_ = http.NewResponseController(writer).Flush()
		}
		panic(http.ErrAbortHandler)
	}
}

// ExpireWatches ends each watch with 410 until the client has listed the same objects again.
func ExpireWatches() Fault {
	var relisted sync.Map
	return func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		scope := request.URL.Path + "?" + request.URL.Query().Get("fieldSelector")
		if !IsWatch(request.URL) {
			relisted.Store(scope, true)
		} else if _, fresh := relisted.Load(scope); !fresh {
			failWatch(writer, request, apierrors.NewResourceExpired("too old resource version"))
			return
		}
		server.ServeHTTP(writer, request)
	}
}

// SkewClock shifts the time that the server states in its replies.
func SkewClock(ahead time.Duration) Fault {
	return func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		server.ServeHTTP(headerHook{writer, func() {
			writer.Header().Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
		}}, request)
	}
}

// Refuse answers each request with a status code.
func Refuse(code int) Fault {
	return func(writer http.ResponseWriter, request *http.Request, _ http.Handler) {
		refuse(writer, apierrors.NewGenericServerResponse(code, request.Method, schema.GroupResource{}, "", "refused by the proxy", 0, false))
	}
}

// LoseReply passes each request on, and answers 504 in place of the server's reply.
func LoseReply() Fault {
	return func(writer http.ResponseWriter, request *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), request)
		Refuse(http.StatusGatewayTimeout)(writer, request, server)
	}
}

// ReadsCollection reports whether a request is a list or a watch.
func ReadsCollection(request *http.Request) bool {
	return request.URL.Query().Has("resourceVersion") || request.URL.Query().Has("limit") || IsWatch(request.URL)
}

// RefuseMetadata answers a list or a watch of metadata alone as Teleport does, which cannot filter such a reply.
func RefuseMetadata() Fault {
	return Fault(func(writer http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refuse(writer, apierrors.NewBadRequest("unexpected type received; got *v1.PartialObjectMetadataList"))
	}).When(func(request *http.Request) bool {
		return ReadsCollection(request) && strings.Contains(request.Header.Get("Accept"), "as=PartialObjectMetadata")
	})
}
