package archive

import (
	"archive/zip"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orderly/orderly/internal/format/input"
	"github.com/orderly/orderly/internal/format/record"
	"github.com/orderly/orderly/internal/hidden"
	"github.com/orderly/orderly/internal/lake"
)

const (
	encryptedFlag = 1
	bzip2Method   = 12

	excelLock = "/~$" // starts the name of the file that marks a workbook as open
)

// ErrEmpty is the error for an archive with nothing to read.
var ErrEmpty = record.ErrorAt(0, "the zip archive has no files but hidden ones, if any, which is usually a failed export")

var (
	errEncrypted = record.ErrorAt(0, "the zip archive is encrypted; send it without a password")

	otherMethods = map[uint16]string{9: "Deflate64", 14: "LZMA", 93: "zstd", 95: "xz", 98: "PPMd"}
)

// Member is a file in an archive.
type Member struct {
	*zip.File
	Path string // with forward slashes
}

// Choice is what becomes of an archive's members, apart from the hidden ones.
type Choice struct {
	Chosen  []Member // to be read, in the order of their names
	Unknown []Member // left out for their extensions
	All     []string // the paths of every member that is not hidden
}

// membersOf returns an archive's files, and what their names show of a data lake.
func membersOf(z *Zip) (members []Member, evidence lake.Evidence) {
	for _, file := range z.File {
		slashed := strings.ReplaceAll(file.Name, `\`, "/")
		isFolder := strings.HasSuffix(slashed, "/") || file.Mode().IsDir() && file.UncompressedSize64 == 0
		if !isFolder {
			m := Member{file, strings.TrimPrefix(path.Clean("/"+slashed), "/")}
			members = append(members, m)
			evidence.Note(m.Path)
		}
	}
	return members, evidence
}

// Choose picks the members to read: those that `member` matches, or else those whose extension is known.
// choice.All is set even if none can be chosen.
func (z *Zip) Choose(options record.Options, known func(name string) bool) (choice Choice, err error) {
	chosen, others, err := z.splitMembers(options.Member, known)
	if err != nil {
		return choice, err
	}
	choice.All = pathsOf(slices.Concat(chosen, others))
	switch {
	case len(choice.All) == 0:
		return choice, ErrEmpty
	case chosen == nil && options.Member != "":
		return choice, record.ErrorAt(0, "the zip archive has no member %q; set `member` under `read` to match some of %s", options.Member, record.Listed(choice.All))
	case chosen == nil && len(others) == 1:
		chosen = others
	case chosen == nil:
		return choice, record.ErrorAt(0, "the zip archive has no member with a known extension; set `member` under `read` to match some of %s", record.Listed(choice.All))
	case options.Member == "":
		choice.Unknown = others
		options.WarnOf(z.in.Section, "the members %s are left out, as their extensions are not known; set `member` under `read` to say which to load", pathsOf(others))
	}
	slices.SortFunc(chosen, func(a, b Member) int { return cmp.Compare(a.Path, b.Path) })
	for i := 1; i < len(chosen); i++ {
		if chosen[i].Path == chosen[i-1].Path {
			return choice, record.ErrorAt(0, "the zip archive has two members named %.200q, and nothing tells whether one replaces the other; make it again with only one", chosen[i].Path)
		}
	}
	choice.Chosen = chosen
	return choice, nil
}

// splitMembers returns the members that the glob matches or, without a glob, those that are known, and
// then the others. Hidden and uncommitted members are in neither, unless the glob spells their exact path.
func (z *Zip) splitMembers(glob string, known func(name string) bool) (wanted, others []Member, err error) {
	isWanted := known
	if glob != "" {
		isWanted = func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }
	}
	all, evidence := membersOf(z)
	for _, m := range all {
		table, inTable := evidence.TableOf(m.Path)
		switch {
		case m.Path == glob:
			wanted = append(wanted, m)
		case hidden.Path(m.Path) || strings.Contains("/"+m.Path, excelLock):
		case evidence.Uncommitted(m.Path):
		case inTable && glob == "":
			return nil, nil, record.ErrorAt(0, "the zip archive holds a table in the %s format, where superseded files lie beside live ones; "+
				"unpack it and use `listed_in`, or name the live files with `member` under `read`", table.Format)
		case isWanted(m.Path):
			wanted = append(wanted, m)
		default:
			others = append(others, m)
		}
	}
	return wanted, others, nil
}

func pathsOf(members []Member) (paths []string) {
	for _, m := range members {
		paths = append(paths, m.Path)
	}
	return paths
}

// Admit refuses what the list of members shows to be unreadable, before any is read.
func (z *Zip) Admit(members []Member) error {
	var packed, plain uint64
	for _, m := range members {
		if err := CheckMethod(m.File); err != nil {
			return err
		}
		packed += min(m.CompressedSize64, input.MaxUnpacked+1)
		plain += min(m.UncompressedSize64, input.MaxUnpacked+1)
		switch {
		case plain > uint64(z.in.Budget.Left):
			return input.ErrTooLarge
		case packed > uint64(z.Size):
			return record.ErrorAt(0, "the zip archive is truncated or corrupt: its members are larger than it is")
		}
	}
	return nil
}

// CheckMethod refuses a member that is encrypted, or compressed in a way that is not read.
func CheckMethod(m *zip.File) error {
	switch {
	case m.Flags&encryptedFlag != 0:
		return errEncrypted
	case m.Method != zip.Store && m.Method != zip.Deflate && m.Method != bzip2Method:
		method := cmp.Or(otherMethods[m.Method], fmt.Sprintf("method %d", m.Method))
		return record.ErrorAt(0, "the zip archive is compressed with %s, which is not supported; make it with ordinary Deflate", method)
	}
	return nil
}
