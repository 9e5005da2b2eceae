package record

import (
	"archive/zip"
	"cmp"
	"compress/bzip2"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/klauspost/compress/flate"

	"github.com/orderly/orderly/internal/hidden"
	"github.com/orderly/orderly/internal/lake"
)

const (
	maxMembers = 10_000  // that are read, in all of a file's archives
	maxAside   = 1 << 30 // bytes unpacked, of the members that are only looked at
	maxNesting = 2       // archives within one another

	encryptedFlag = 1
	bzip2Method   = 12

	excelLock = "/~$" // starts the name of the file that marks a workbook as open
)

var (
	errEncrypted   = errorAt(0, "the zip archive is encrypted; send it without a password")
	errManyMembers = errorAt(0, "the zip archive has more than the limit of 10,000 members to read; split it, or set `member` under `read`")
	errDeepZip     = errorAt(0, "the zip archives are nested deeper than the limit of 2")

	otherMethods = map[uint16]string{9: "Deflate64", 14: "LZMA", 93: "zstd", 95: "xz", 98: "PPMd"}
)

// member is a file in an archive.
type member struct {
	*zip.File
	name string // with forward slashes
}

func (f *File) startArchive(r *Reader, z *zipFile, options Options) error {
	if f.depth == maxNesting {
		return errDeepZip
	}
	members, unknown, err := f.chooseMembers(z, options)
	if err != nil {
		return err
	}
	if err := r.walk.admit(members, z.size); err != nil {
		return err
	}
	z.RegisterDecompressor(zip.Deflate, flate.NewReader)
	z.RegisterDecompressor(bzip2Method, func(src io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(src)) })
	options.Member = "" // it names those of the outermost archive
	r.sections = func() error {
		for i, m := range members {
			section := f.inner("member", i, m.name, options)
			if err := f.readMember(r.walk, m, section, options); err != nil {
				return within(section, err)
			}
		}
		if options.Aside != nil {
			f.offerMembers(r.walk, unknown, len(members), options)
		}
		return nil
	}
	return nil
}

// offerMembers passes on those that are left out for their extensions. They are numbered after the loaded ones.
func (f *File) offerMembers(w *walk, members []member, loaded int, options Options) {
	aside := options.Aside
	if w.aside == nil {
		w.aside = &walk{left: maxAside, visit: func(r *Reader) error { return aside(OtherMember, r) }}
	}
	options.Tail, options.Aside, options.Notes = nil, nil, nil
	for i, m := range members {
		if w.aside.members++; w.aside.members > maxMembers || w.aside.left <= 0 {
			return
		}
		// The faults of a member that is not loaded do not matter.
		_ = f.readMember(w.aside, m, f.inner("member", loaded+i, m.name, options), options)
	}
}

// membersOf returns an archive's files, and what their names show of a data lake.
func membersOf(z *zipFile) (members []member, evidence lake.Evidence) {
	for _, file := range z.File {
		slashed := strings.ReplaceAll(file.Name, `\`, "/")
		isFolder := strings.HasSuffix(slashed, "/") || file.Mode().IsDir() && file.UncompressedSize64 == 0
		if !isFolder {
			m := member{file, path.Clean("/" + slashed)[1:]}
			members = append(members, m)
			evidence.Note(m.name)
		}
	}
	return members, evidence
}

// chooseMembers returns those to read, in the order of their names, and those that are left out for their extensions.
func (f *File) chooseMembers(z *zipFile, options Options) (chosen, unknown []member, err error) {
	var others []member
	all, evidence := membersOf(z)
	for _, m := range all {
		switch table, inTable := evidence.TableOf(m.name); {
		case m.name == options.Member:
			chosen = append(chosen, m)
		case hidden.Path(m.name) || strings.Contains("/"+m.name, excelLock):
		case evidence.Uncommitted(m.name):
		case inTable && options.Member == "":
			return nil, nil, errorAt(0, "the zip archive holds a table in the %s format, where superseded files lie beside live ones; "+
				"unpack it and use `listed_in`, or name the live files with `member` under `read`", table.Format)
		case options.Member == "" && Known(m.name), options.Member != "" && doublestar.MatchUnvalidated(options.Member, m.name):
			chosen = append(chosen, m)
		default:
			others = append(others, m)
		}
	}
	f.Members = nil
	for _, m := range slices.Concat(chosen, others) {
		f.Members = append(f.Members, m.name)
	}
	names := make([]string, len(others))
	for i, m := range others {
		names[i] = m.name
	}
	switch {
	case len(chosen)+len(others) == 0:
		return nil, nil, errEmptyArchive
	case chosen == nil && options.Member != "":
		return nil, nil, errorAt(0, "the zip archive has no member %q; set `member` under `read` to match some of %s", options.Member, listed(names))
	case chosen == nil && len(others) == 1:
		return others, nil, nil
	case chosen == nil:
		return nil, nil, errorAt(0, "the zip archive has no member with a known extension; set `member` under `read` to match some of %s", listed(names))
	case options.Member == "":
		unknown = others
		f.warnOf(options, "the members %s are left out, as their extensions are not known; set `member` under `read` to say which to load", names)
	}
	slices.SortFunc(chosen, func(a, b member) int { return cmp.Compare(a.name, b.name) })
	for i, m := range chosen[1:] {
		if m.name == chosen[i].name {
			return nil, nil, errorAt(0, "the zip archive has two members named %.200q, and nothing tells whether one replaces the other", m.name)
		}
	}
	return chosen, unknown, nil
}

// admit refuses what the list of members shows to be unreadable, before any is read.
func (w *walk) admit(members []member, archiveSize int64) error {
	if w.members += len(members); w.members > maxMembers {
		return errManyMembers
	}
	var packed, plain uint64
	for _, m := range members {
		packed, plain = packed+min(m.CompressedSize64, maxUnpacked+1), plain+min(m.UncompressedSize64, maxUnpacked+1)
		switch {
		case m.Flags&encryptedFlag != 0:
			return errEncrypted
		case m.Method != zip.Store && m.Method != zip.Deflate && m.Method != bzip2Method:
			method := cmp.Or(otherMethods[m.Method], fmt.Sprintf("method %d", m.Method))
			return errorAt(0, "the zip archive is compressed with %s, which is not supported; make it with ordinary Deflate", method)
		case plain > uint64(w.left):
			return errTooLarge
		case packed > uint64(archiveSize):
			return errorAt(0, "the zip archive is truncated or corrupt: its members are larger than it is")
		}
	}
	return nil
}

func (f *File) readMember(w *walk, m member, section string, options Options) error {
	switch {
	case m.UncompressedSize64 == 0 && options.MayBeEmpty:
		return nil
	case m.UncompressedSize64 == 0:
		return errEmpty
	}
	content, err := m.Open()
	if err != nil {
		return corruptZip(err)
	}
	defer content.Close()
	inner := &File{
		ctx: f.ctx, path: m.name, size: min(max(int64(m.CompressedSize64), 1), f.size),
		root: f.root, section: section, depth: f.depth + 1, member: &unpacked{ctx: f.ctx, src: content, method: "zip", walk: w},
	}
	defer inner.Close()
	if m.UncompressedSize64 <= SmallFile { // its checksum then speaks before anything that corruption spoils
		if err := f.reserve(int64(m.UncompressedSize64)); err != nil {
			return err
		}
		if _, err := inner.keep(inner.member); err != nil {
			return err
		}
	}
	if err := inner.read(w, options); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, inner.member) // the checksum comes last
	return err
}
