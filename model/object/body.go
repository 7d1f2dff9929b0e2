package object

import (
	"bytes"
	"cmp"
	"encoding/json"
	"sync/atomic"
	"weak"

	"github.com/klauspost/compress/s2"
)

// Body is the trimmed spec and status of an object, as JSON.
type Body struct {
	// ResourceVersion falls behind the object's when only newer metadata has arrived.
	ResourceVersion string

	content
	large *packed
}

type content struct {
	json  string
	views atomic.Pointer[view]
}

// packed is a body that is kept compressed. Its JSON, and what was decoded from that, last until the next garbage collection.
type packed struct {
	data   []byte
	opened atomic.Pointer[weak.Pointer[content]]
}

// view is one decoding of a body. A body has one or two, so a list beats a map.
type view struct {
	value any
	next  *view
}

// NewBody takes well-formed JSON.
func NewBody(document, resourceVersion string) *Body {
	return &Body{ResourceVersion: resourceVersion, content: content{json: document}}
}

// PackedBody is NewBody for an object that is seldom read. It compresses a large one.
func PackedBody(document, resourceVersion string) *Body {
	const large = 2048
	if len(document) < large {
		return NewBody(document, resourceVersion)
	}
	return &Body{ResourceVersion: resourceVersion, large: &packed{data: bytes.Clone(s2.EncodeBetter(nil, []byte(document)))}}
}

func (b *Body) open() *content {
	if b.large == nil {
		return &b.content
	}
	if last := b.large.opened.Load(); last != nil {
		if opened := last.Value(); opened != nil {
			return opened
		}
	}
	document, _ := s2.Decode(nil, b.large.data) // PackedBody encoded it
	opened := &content{json: string(document)}
	b.large.opened.Store(new(weak.Make(opened)))
	return opened
}

// JSON returns the body. A part of it that is kept holds all of it in memory.
func (b *Body) JSON() string { return b.open().json }

type storedBody struct {
	Fields          json.RawMessage `json:"fields"`
	ResourceVersion string          `json:"resourceVersion,omitempty"`
}

// MarshalJSON gives the form that recordings hold.
func (b *Body) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedBody{json.RawMessage(cmp.Or(b.JSON(), "null")), b.ResourceVersion})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (b *Body) UnmarshalJSON(document []byte) error {
	var stored storedBody
	err := json.Unmarshal(document, &stored)
	b.json, b.ResourceVersion = string(stored.Fields), stored.ResourceVersion
	return err
}

// As returns the body decoded into T, which callers must not change. The result is cached, and is zero without a body.
// A field of the wrong type stays zero and costs no other field, since custom resources hold anything.
func As[T any](o *Object) *T {
	if o.Body == nil {
		return new(T)
	}
	return decoded[T](o.Body, o.Body.open())
}

// Summary is As for a small T that every diagnosis reads of thousands of objects. It outlasts the JSON of a packed body.
func Summary[T any](o *Object) *T {
	if o.Body == nil {
		return new(T)
	}
	return decoded[T](o.Body, &o.Body.content)
}

func decoded[T any](b *Body, cache *content) *T {
	first := cache.views.Load()
	for v := first; v != nil; v = v.next {
		if value, ok := v.value.(*T); ok {
			return value
		}
	}
	value := new(T)
	// A body is well-formed, and json.Unmarshal would read it twice before it handed it to such a type.
	if own, ok := any(value).(json.Unmarshaler); ok {
		_ = own.UnmarshalJSON([]byte(b.JSON()))
	} else {
		_ = json.Unmarshal([]byte(b.JSON()), value)
	}
	cache.views.CompareAndSwap(first, &view{value, first})
	return value
}
