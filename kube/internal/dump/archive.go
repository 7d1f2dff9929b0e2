package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// magicBytes is how much of a stream tells its format. That goes by content, since standard input has no name.
const magicBytes = 512

var decompressors = map[string]func(io.Reader) (io.Reader, error){
	"\x1f\x8b":         func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	"\xfd7zXZ\x00":     func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) },
	"BZh":              func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }, //nolint:unparam // the others can fail
	"\x28\xb5\x2f\xfd": openZstd,
	"\x50\x2a\x4d\x18": openZstd, // pzstd begins with a frame that is to be skipped
}

// openZstd starts no goroutines, so its reader needs no closing.
func openZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
}

// archiveReader returns the function that reads a stream which begins with head, or nil if that is no archive.
func (r *reading) archiveReader(head []byte, seekable *io.SectionReader) func(place, io.Reader) error {
	for magic, decompress := range decompressors {
		if bytes.HasPrefix(head, []byte(magic)) {
			return func(at place, content io.Reader) error {
				source := &meter{Reader: content, check: func(_, _ int64) error { return nil }}
				unpacked, err := decompress(source)
				if err != nil {
					return err
				}
				return r.readStream(at, r.meterUnpacked(unpacked, func() int64 { return source.total }), nil)
			}
		}
	}
	const tarMagicAt = 257
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return func(at place, content io.Reader) error { return r.readZip(at, content, seekable) }
	case len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && bytes.IndexByte(head, 0) >= 0:
		return r.readTar
	}
	return nil
}

func (r *reading) readTar(at place, content io.Reader) error {
	const block = 512
	source := &meter{Reader: content, check: func(_, _ int64) error { return nil }}
	archive := tar.NewReader(source)
	for {
		// An error here has been reported with its member, and Next returns it again.
		_, _ = io.Copy(io.Discard, archive)
		endOfMember := source.total
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The library takes an end between two members for the empty blocks with which a tar ends.
			if source.total-endOfMember < block {
				return io.ErrUnexpectedEOF
			}
			// A surrounding compression tests its checksum only at its very end.
			_, err = io.Copy(io.Discard, content)
			return err
		}
		if err != nil {
			return err
		}
		if err := r.countEntries(1); err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		member := at.child(header.Name, header.ModTime)
		if header.Size > r.limits.fileBytes {
			r.settle(member, tooLarge("the file", r.limits.fileBytes))
			return nil
		}
		r.settle(member, r.readStream(member, archive, nil))
	}
}

func (r *reading) readZip(at place, content io.Reader, seekable *io.SectionReader) error {
	if seekable == nil {
		whole, err := io.ReadAll(io.LimitReader(content, r.limits.pipedZip+1))
		if err != nil {
			return err
		}
		if int64(len(whole)) > r.limits.pipedZip {
			return tooLarge("a zip that is piped or inside an archive", r.limits.pipedZip)
		}
		seekable = io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole)))
	}
	archive, err := zip.NewReader(seekable, seekable.Size())
	if errors.Is(err, zip.ErrFormat) { // it begins as a zip, and lacks the index with which one ends
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	if err := r.countEntries(len(archive.File)); err != nil {
		return err
	}
	for _, entry := range archive.File {
		// Windows PowerShell writes its own separator.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if entry.Mode().IsRegular() && !strings.HasSuffix(name, "/") && r.refused() == nil {
			member := at.child(name, entry.Modified)
			r.settle(member, r.readZipEntry(member, entry))
		}
	}
	return nil
}

func (r *reading) readZipEntry(at place, entry *zip.File) error {
	if entry.FileInfo().Size() > r.limits.fileBytes {
		return tooLarge("the file", r.limits.fileBytes)
	}
	const encrypted = 1
	if entry.Flags&encrypted != 0 {
		return errors.New("it is encrypted")
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return r.readStream(at, r.meterUnpacked(content, func() int64 { return int64(entry.CompressedSize64) }), nil)
}
