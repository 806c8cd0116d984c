package state

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"sync"
)

// maxInflatedBytes is far above anything that is compressed. It keeps a damaged document from using up the memory.
const maxInflatedBytes = 16 << 20

// compressors are kept, as each takes about a megabyte to set up.
var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // It fails only for an unknown level.
	return w
}}

func compress(plain []byte) []byte {
	var data bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&data)
	_, _ = w.Write(plain) // A buffer takes every write.
	_ = w.Close()
	return data.Bytes()
}

// decompressors are kept, as each takes more memory than most documents.
var decompressors = sync.Pool{New: func() any { return new(gzip.Reader) }}

func inflate(data []byte) ([]byte, error) {
	r := decompressors.Get().(*gzip.Reader)
	defer decompressors.Put(r)
	if err := r.Reset(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, maxInflatedBytes))
}

// sizeInJSON returns how many bytes some data takes in a document, which has it in base64.
func sizeInJSON(data []byte) int { return base64.StdEncoding.EncodedLen(len(data)) }
