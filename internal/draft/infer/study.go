package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/format"
	"github.com/orderly/orderly/internal/format/record"
)

// studyAll studies what it can, and fails only if that is nothing.
func (p *plan) studyAll(ctx context.Context, files []decode.File) ([]*sample, error) {
	var samples []*sample
	var rejected error
	for _, file := range files {
		s, err := p.study(ctx, file, maxCells)
		if err == nil && len(samples) > 0 && s.read.NoHeader != samples[0].read.NoHeader {
			err = &decode.Rejection{Path: file.Path, Reason: "only some files have a header; give the others a table of their own with `match`"}
		}
		if _, ok := errors.AsType[*decode.Rejection](err); ok {
			p.doubt("left out of the sample: %v", err)
			rejected = err
			continue
		} else if err != nil {
			return nil, err
		}
		p.adopt(s)
		samples = append(samples, s)
	}
	if len(samples) == 0 {
		return nil, fmt.Errorf("no sampled file can be read: %w", rejected)
	}
	return samples, nil
}

// study reads so many cells of one file.
func (p *plan) study(ctx context.Context, file decode.File, cells int) (*sample, error) {
	source := format.NewFile(ctx, file.Path, file.Size, file.Open, p.table.Read.PGP)
	defer source.Close()
	r := reader{source: source, file: file, cells: cells, keyFlag: p.flags.Key, preferred: p.suggested.Encoding}
	adopted := config.Read{Member: p.table.Read.Member, Sheets: p.table.Read.Sheets, Records: p.table.Read.Records}
	s, err := r.takeSample(adopted)
	// A failure of the store is not the file's fault, so it comes first.
	if failure := cmp.Or(source.Failure(), ctx.Err()); failure != nil {
		return nil, failure
	}
	if err != nil {
		return nil, decode.Reject(file.Path, err)
	}
	return s, nil
}

// reader tries ways of reading one file.
type reader struct {
	source    *format.File
	file      decode.File
	cells     int
	keyFlag   []string
	preferred string   // the encoding of earlier files
	narrow    []string // the settings, of `sheet` and `member`, that may miss a later file's sections
}

// takeSample reads the file with the options that earlier files needed, and any more that this one does.
func (r *reader) takeSample(adopted config.Read) (*sample, error) {
	s, err := r.readSomehow(r.chooseSections(adopted))
	if err != nil {
		return nil, err
	}
	if s.short > 0 {
		s = r.withShortRows(s)
	}
	isText := len(r.source.Sheets) == 0 && !s.isColumnar
	if isText && s.read.Encoding == "" && s.foreign != "" {
		s.needsUTF8 = readForeign(r.source, s.read.Member).inUTF8 > 0
	}
	s.narrow = r.narrow
	return s, nil
}

func (r *reader) scan(read config.Read) (*sample, error) {
	s := &sample{file: r.file, keyFlag: r.keyFlag, orderID: -1}
	return s, s.scan(r.source, read, r.cells)
}

// readSomehow reads a file and, if that fails for want of an option, tries again with it.
// So the columns can be named even where init may only suggest the option.
func (r *reader) readSomehow(read config.Read) (*sample, error) {
	for {
		s, err := r.scan(read)
		fault, isFault := errors.AsType[*record.Error](err)
		switch {
		case err == nil && read.Encoding == rawBytes && s.hasForeignHeader():
			return nil, errors.New("the header is not UTF-8, and its encoding cannot be told; run init on a copy in UTF-8, and set `encoding` under `read`")
		case isFault && read.Encoding == rawBytes && strings.Contains(fault.Reason, rawBytes):
			return nil, errors.New("the file is not text, or is UTF-16 without a byte-order mark; if it is an export, run init on a copy in UTF-8")
		case !isFault:
			s.onlyEscapes = read.Escape != 0 && onlyEscapes(r.source, read)
			return s, err
		case fault.Setting == "encoding" && read.Encoding == "":
			text := readForeign(r.source, read.Member)
			if text.inUTF8 > len(text.others) || len(text.others) == 0 {
				return nil, &record.Error{Line: fault.Line, Reason: "the file is in Unicode but for some damaged text, which no `encoding` would mend"}
			}
			read.Encoding = cmp.Or(r.preferred, text.encoding())
		case fault.Setting == "encoding" && read.Encoding != rawBytes: // the guess was wrong
			read.Encoding = rawBytes
		case fault.Setting == "escape" && read.Escape == 0 && !read.NoQuote:
			read.Escape = '\\'
		case (fault.Setting == "quote" || fault.Setting == "escape") && !read.NoQuote:
			read.NoQuote = true
			read.Escape = 0
		default:
			return nil, err
		}
	}
}

func (s *sample) hasForeignHeader() bool {
	return slices.ContainsFunc(s.fields, func(f *field) bool { return !isASCII([]byte(f.label)) })
}

// withShortRows returns the sample as `short_rows` reads it, unless values then
// land in columns that they do not fit, as when a field is missing from the middle.
func (r *reader) withShortRows(strict *sample) *sample {
	read := strict.read
	read.ShortRows = true
	s, err := r.scan(read)
	if err != nil || len(s.fields) != len(strict.fields) {
		return strict
	}
	for i, f := range strict.fields {
		spoilsNumbers := f.number.allFit() && !s.fields[i].number.allFit()
		spoilsDates := f.date.allFit() && !s.fields[i].date.allFit()
		if spoilsNumbers || spoilsDates {
			return strict
		}
	}
	s.onlyEscapes = strict.onlyEscapes
	s.short = strict.short
	s.endsBlank = strict.endsBlank
	return s
}
