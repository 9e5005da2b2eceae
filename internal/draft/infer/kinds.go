package infer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/decode"
)

// maxKinds is how many kinds of file are looked into.
const maxKinds = 24

// kindOfFile is the files that are named alike. All endings that load by default count as one.
type kindOfFile struct {
	files            []decode.File
	size             int64
	known            bool    // their names need no `match`
	isNamedLikeTable bool    // their names have that of --table in them
	probe            *sample // nil if its largest file was not read, or cannot be
}

// kindsOf returns the kinds that load by default first, and then by size.
// Among many names that follow no pattern, only the endings tell kinds apart.
func (p *plan) kindsOf(all []decode.File) []*kindOfFile {
	kinds := p.groupByKind(all, familyOf)
	if len(kinds) > maxKinds {
		kinds = p.groupByKind(all, func(string) string { return "" })
	}
	slices.SortFunc(kinds, func(a, b *kindOfFile) int {
		switch {
		case a.known == b.known:
			return cmp.Or(cmp.Compare(b.size, a.size), byPath(a.files[0], b.files[0]))
		case a.known:
			return -1
		}
		return 1
	})
	return kinds
}

func (p *plan) groupByKind(all []decode.File, family func(string) string) []*kindOfFile {
	type kindName struct{ family, ending string }
	kinds := map[kindName]*kindOfFile{}
	for _, f := range all {
		name := kindName{family: family(f.Path)}
		known := p.loadsUnasked(f.Path)
		if !known {
			name.ending = "." + strings.ToLower(suffix.FindString(f.Path))
		}
		if kinds[name] == nil {
			kinds[name] = &kindOfFile{known: known}
		}
		kinds[name].files = append(kinds[name].files, f)
		kinds[name].size += f.Size
	}
	return slices.Collect(maps.Values(kinds))
}

// probe reads the start of each kind's largest file, if there are several kinds to choose from.
func (p *plan) probe(ctx context.Context, kinds []*kindOfFile) (err error) {
	if len(kinds) == 1 {
		return nil
	}
	for _, k := range kinds[:min(len(kinds), maxKinds)] {
		largest := slices.MaxFunc(k.files, func(a, b decode.File) int { return cmp.Compare(a.Size, b.Size) })
		if k.probe, err = p.study(ctx, largest, probeCells); err != nil && !errors.As(err, new(*decode.Rejection)) {
			return err
		}
	}
	return nil
}

// hasOrders reports whether the files have dates. If they load by default, a column that is named like a date is enough.
func (k *kindOfFile) hasOrders() bool {
	if k.probe == nil {
		return false
	}
	isNamedLikeDate := func(f *field) bool { return f.meaning.isTime }
	return k.probe.hasDates() || k.known && slices.ContainsFunc(k.probe.fields, isNamedLikeDate)
}

// noteNamedLikeTable finds the kinds that are named like the table. It does nothing
// for a table with a name such as orders, since rank prefers such files anyway.
func (p *plan) noteNamedLikeTable(kinds []*kindOfFile) {
	name := strings.TrimSuffix(p.givenTableName(), "s")
	if name == "" || kindWord.FindString(p.givenTableName()) == p.givenTableName() {
		return
	}
	for _, k := range kinds {
		k.isNamedLikeTable = k.probe != nil && strings.Contains("_"+decode.SnakeCase(k.files[0].Path), "_"+name)
	}
}

// rank prefers files that are named like the table, then those with dates, then those
// that load by default, and then those named for orders.
func (k *kindOfFile) rank() int {
	if k.isNamedLikeTable {
		return 30
	}
	if !k.hasOrders() {
		return 0
	}
	if k.known {
		return 20 + k.nameRank()
	}
	return 10 + k.nameRank()
}

// nameRank is higher for files that are named for orders, and lower for those named for refunds, copies or the like.
func (k *kindOfFile) nameRank() (rank int) {
	name := k.files[0].Path
	if orderList.MatchString(name) {
		rank++
	}
	if asideName.MatchString(name) || eventWords.MatchString(name) {
		rank -= 2
	}
	return rank
}

// goesWith reports whether the files are more of the same exports. One that loads
// by default and cannot be read is not hidden from sync, which will say what is wrong with it.
func (k *kindOfFile) goesWith(main *kindOfFile) bool {
	if k.probe == nil || main.probe == nil || len(k.probe.fields) == 0 {
		return k.known
	}
	if main.isNamedLikeTable && !k.isNamedLikeTable {
		return k.probe.hasColumnsOf(main.probe) && main.probe.hasColumnsOf(k.probe)
	}
	gainedColumns := k.probe.hasColumnsOf(main.probe) || main.probe.hasColumnsOf(k.probe)
	isSameFeed := gainedColumns && k.nameRank() == main.nameRank() && k.hasOrders()
	return isSameFeed || k.probe.isLike(main.probe)
}
