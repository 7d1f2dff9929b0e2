package api

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/object"
)

// maxItem is far above what etcd stores, and keeps a damaged length from being allocated.
const maxItem = 64 << 20

var (
	protobufMagic = []byte("k8s\x00")
	readers       = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}
)

func readList(body io.Reader, q Query, each func(*object.Object)) (meta metav1.ListMeta, err error) {
	reader := readers.Get().(*bufio.Reader)
	reader.Reset(body)
	defer func() {
		reader.Reset(nil)
		readers.Put(reader)
	}()
	if start, _ := reader.Peek(len(protobufMagic)); bytes.Equal(start, protobufMagic) {
		meta, err = readProtobufList(reader, q, each)
	} else {
		meta, err = readJSONList(reader, q, each)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		err = fmt.Errorf("the reply broke off or is damaged: %w", err)
	}
	return meta, err
}

// The fields of runtime.Unknown, which wraps every reply, and of what is within it. All are length-delimited.
const (
	envelopeRaw  = 2
	listMetadata = 1
	listItem     = 2
	itemMetadata = 1

	metadataManagedFields, entryFields, fieldsRaw = 17, 7, 1
)

func readProtobufList(reader *bufio.Reader, q Query, each func(*object.Object)) (meta metav1.ListMeta, err error) {
	_, _ = reader.Discard(len(protobufMagic))
	var field, left int
	for field != envelopeRaw {
		if _, err = reader.Discard(left); err != nil {
			return meta, err
		}
		if field, left, _, err = readHeader(reader); err != nil {
			return meta, err
		}
	}
	var buffer []byte
	var itemMeta metav1.ObjectMeta
	for left > 0 {
		field, size, header, err := readHeader(reader)
		if err != nil {
			return meta, err
		}
		if left -= header + size; left < 0 || size > maxItem {
			return meta, errors.New("an item is longer than its list")
		}
		buffer = slices.Grow(buffer[:0], size)[:size]
		if _, err = io.ReadFull(reader, buffer); err != nil {
			return meta, err
		}
		switch field {
		case listMetadata:
			err = meta.Unmarshal(buffer)
		case listItem:
			var o *object.Object
			if o, err = decodeProtobuf(q, buffer, &itemMeta); err == nil {
				each(o)
			}
		}
		if err != nil {
			return meta, err
		}
	}
	_, err = io.Copy(io.Discard, reader)
	return meta, err
}

// decodeProtobuf overwrites meta, whose memory serves one item after the other.
func decodeProtobuf(q Query, item []byte, meta *metav1.ObjectMeta) (*object.Object, error) {
	clear(meta.Labels)
	clear(meta.Annotations)
	*meta = metav1.ObjectMeta{Labels: meta.Labels, Annotations: meta.Annotations, OwnerReferences: meta.OwnerReferences[:0], ManagedFields: meta.ManagedFields[:0]}
	if err := unmarshalItem(item, meta); err != nil {
		return nil, err
	}
	if q.Sift {
		if pod, err := troubledPod(q, item, meta.DeletionTimestamp != nil); pod != nil || err != nil {
			return pod, err
		}
	}
	return q.intake.FromMetadata(q.Type, meta), nil
}

func unmarshalItem(item []byte, meta *metav1.ObjectMeta) error {
	field, _, header := protowire.ConsumeTag(item)
	encoded, size := protowire.ConsumeBytes(item[max(0, header):])
	if field != itemMetadata || size < 0 {
		return errors.New("an item has no metadata")
	}
	// The sets in managedFields are most of the bytes, and are seldom read. They stay in the buffer, with no copy.
	return unmarshalAround(encoded, meta.Unmarshal, metadataManagedFields, func(encoded []byte) error {
		meta.ManagedFields = append(meta.ManagedFields, metav1.ManagedFieldsEntry{})
		entry := &meta.ManagedFields[len(meta.ManagedFields)-1]
		return unmarshalAround(encoded, entry.Unmarshal, entryFields, func(encoded []byte) error {
			raw, err := fieldOf(encoded, fieldsRaw)
			entry.FieldsV1 = &metav1.FieldsV1{Raw: raw} // the setter would copy
			return err
		})
	})
}

// unmarshalAround gives the values of one field to apart, and the rest of a message to merge.
func unmarshalAround(message []byte, merge func([]byte) error, field protowire.Number, apart func([]byte) error) error {
	for at := 0; at < len(message); {
		number, wireType, size := protowire.ConsumeField(message[at:])
		if size < 0 {
			return protowire.ParseError(size)
		} else if number != field || wireType != protowire.BytesType {
			at += size
			continue
		}
		value, _ := protowire.ConsumeBytes(message[at+protowire.SizeTag(field):])
		if err := cmp.Or(merge(message[:at]), apart(value)); err != nil {
			return err
		}
		message, at = message[at+size:], 0
	}
	return merge(message)
}

func readHeader(reader *bufio.Reader) (field, size, length int, err error) {
	tag, err := binary.ReadUvarint(reader)
	if err != nil {
		return 0, 0, 0, err
	}
	bytes, err := binary.ReadUvarint(reader)
	if err == nil && (protowire.Type(tag&7) != protowire.BytesType || bytes > 1<<40) {
		err = errors.New("unexpected protobuf field")
	}
	return int(tag >> 3), int(bytes), protowire.SizeVarint(tag) + protowire.SizeVarint(bytes), err
}

func readJSONList(reader io.Reader, q Query, each func(*object.Object)) (meta metav1.ListMeta, err error) {
	// This decoder finds the end of an item several times as fast as encoding/json's.
	decoder := jsontext.NewDecoder(reader, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if opening, err := decoder.ReadToken(); opening.Kind() != '{' {
		return meta, errors.Join(err, errors.New("not a list"))
	}
	for {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() == '}' {
			return meta, err
		}
		switch name.String() {
		case "metadata":
			var value jsontext.Value
			if value, err = decoder.ReadValue(); err == nil {
				err = json.Unmarshal(value, &meta)
			}
		case "items":
			err = readJSONItems(decoder, q, each)
		default:
			err = decoder.SkipValue()
		}
		if err != nil {
			return meta, err
		}
	}
}

func readJSONItems(decoder *jsontext.Decoder, q Query, each func(*object.Object)) error {
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() == 'n' { // null, for no items
		return err
	} else if opening.Kind() != '[' {
		return errors.New("its items are not a list")
	}
	for decoder.PeekKind() != ']' {
		item, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		o, err := decodeJSON(q, item)
		if err != nil {
			return err
		}
		each(o)
	}
	_, err := decoder.ReadToken()
	return err
}

func decodeJSON(q Query, document []byte) (*object.Object, error) {
	o, err := q.intake.Decode(q.Type, string(document))
	if err == nil && (!q.Whole || q.Sift && o.Deletion == nil && !troubledInJSON(document)) {
		o.Body = nil
	}
	return o, err
}
