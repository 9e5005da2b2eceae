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
	s, err := r.readSomehow(r.chooseSections(config.Read{Member: p.table.Read.Member, Sheets: p.table.Read.Sheets, Records: p.table.Read.Records}))
	if err == nil && s.short > 0 {
		s = r.withShortRows(s)
	}
	if err == nil && s.read.Encoding == "" && s.foreign != "" && len(source.Sheets) == 0 && !s.isColumnar {
		s.needsUTF8 = readForeign(source, s.read.Member).inUTF8 > 0
	}
	if failure := cmp.Or(source.Failure(), ctx.Err()); failure != nil {
		return nil, failure
	} else if err != nil {
		return nil, decode.Reject(file.Path, err)
	}
	s.narrow = r.narrow
	return s, nil
}

// reader tries ways of reading one file.
type reader struct {
	source    *format.File
	file      decode.File
	cells     int
	keyFlag   []string
	preferred string   // the encoding of earlier files
	narrow    []string // the settings, of `sheet` and `member`, that may miss a later file's parts
}

func (r *reader) scan(read config.Read) (*sample, error) {
	s := &sample{file: r.file, keyFlag: r.keyFlag, orderID: -1}
	return s, s.scan(r.source, read, r.cells)
}

// readSomehow reads on past an option that stands in the way as if that were
// set, so that the columns can be named even where init may not guess it.
func (r *reader) readSomehow(read config.Read) (*sample, error) {
	for {
		s, err := r.scan(read)
		fault, isFault := errors.AsType[*record.Error](err)
		switch {
		case err == nil && read.Encoding == rawBytes && slices.ContainsFunc(s.fields, func(f *field) bool { return !isASCII([]byte(f.label)) }):
			return nil, errors.New("the header is not UTF-8, and its encoding cannot be told; run init on a copy in UTF-8, and set `encoding` under `read`")
		case isFault && read.Encoding == rawBytes && strings.Contains(fault.Reason, rawBytes):
			return nil, errors.New("the file is not text, or is UTF-16 without a byte-order mark")
		case !isFault:
			s.onlyEscapes = read.Escape != 0 && onlyEscapes(r.source, read)
			return s, err
		case fault.Setting == "encoding" && read.Encoding == "":
			text := readForeign(r.source, read.Member)
			if text.inUTF8 > len(text.others) || len(text.others) == 0 {
				return nil, &record.Error{Line: fault.Line, Reason: "the file is in Unicode but for some damaged text, which no `encoding` would mend"}
			}
			read.Encoding = cmp.Or(r.preferred, text.encoding())
		case fault.Setting == "encoding" && read.Encoding != rawBytes: // so it is not that one
			read.Encoding = rawBytes
		case fault.Setting == "escape" && read.Escape == 0 && !read.NoQuote:
			read.Escape = '\\'
		case (fault.Setting == "quote" || fault.Setting == "escape") && !read.NoQuote:
			read.NoQuote, read.Escape = true, 0
		default:
			return nil, err
		}
	}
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
		if f.number.allFit() && !s.fields[i].number.allFit() || f.date.allFit() && !s.fields[i].date.allFit() {
			return strict
		}
	}
	s.onlyEscapes = strict.onlyEscapes
	s.short = strict.short
	s.endsBlank = strict.endsBlank
	return s
}
