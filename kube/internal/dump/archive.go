package dump

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
)

type format int

const (
	plain format = iota
	gzipped
	tarred
	zipped
)

const (
	tarMagicAt = 257
	magicBytes = 512
)

// formatOf goes by content, since standard input has no name.
func formatOf(head []byte) format {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return gzipped
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return zipped
	case len(head) == magicBytes && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")) && bytes.IndexByte(head, 0) >= 0:
		return tarred
	}
	return plain
}

func (r *reading) readArchive(at place, format format, content io.Reader, seekable *io.SectionReader) error {
	if at.archives++; at.archives > r.limits.archiveDepth {
		return tooMany("archives within archives", r.limits.archiveDepth)
	}
	switch format {
	case gzipped:
		return r.readGzip(at, content)
	case tarred:
		return r.readTar(at, content)
	default:
		return r.readZip(at, content, seekable)
	}
}

func (r *reading) readGzip(at place, content io.Reader) error {
	source := &meter{Reader: content, check: func(_, _ int64) error { return nil }}
	unpacked, err := gzip.NewReader(source)
	if err != nil {
		return err
	}
	return r.readStream(at, r.meterUnpacked(unpacked, func() int64 { return source.total }), nil)
}

func (r *reading) readTar(at place, content io.Reader) error {
	archive := tar.NewReader(content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// A surrounding gzip tests its checksum only at its very end.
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
		member := at.child(header.Name)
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
			member := at.child(name)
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
