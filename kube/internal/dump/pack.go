package dump

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
)

// packed is text that is kept compressed, because little of it is ever asked for.
type packed []byte

var packers = sync.Pool{New: func() any {
	packer, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for an unknown level
	return packer
}}

// pack and unpack work in memory, where nothing can fail.
func pack(text []byte) packed {
	var out bytes.Buffer
	packer := packers.Get().(*flate.Writer)
	defer packers.Put(packer)
	packer.Reset(&out)
	_, _ = packer.Write(text)
	_ = packer.Close()
	return bytes.Clone(out.Bytes())
}

func (p packed) unpack() []byte {
	text, _ := io.ReadAll(flate.NewReader(bytes.NewReader(p)))
	return text
}
