package lake

import (
	"path"
	"regexp"
	"strings"
)

// Databricks writes _started_N into a folder, then parts that have -tid-N- in
// their names, and last _committed_N. The parts of a failed attempt stay for days.
const (
	startedMarker   = "_started_"
	committedMarker = "_committed_"
	partPrefix      = "part-"
)

var (
	partName = regexp.MustCompile(`^` + partPrefix + `.*?-tid-(\d+)-`)
	digits   = regexp.MustCompile(`^\d+$`)
)

// Transaction is one write into one folder.
type Transaction struct {
	folder string // spelled like Table.Root
	id     string
}

// TransactionOf returns the transaction that wrote a file, if the file is named as a part.
func TransactionOf(file string) (Transaction, bool) {
	if !strings.Contains(file, "-tid-") {
		return Transaction{}, false
	}
	folder, name := path.Split(file)
	groups := partName.FindStringSubmatch(name)
	if groups == nil {
		return Transaction{}, false
	}
	return Transaction{folder, groups[1]}, true
}

// CommittedBy returns the transaction that a file says is committed.
func CommittedBy(file string) (Transaction, bool) { return markedBy(file, committedMarker) }

func markedBy(file, marker string) (Transaction, bool) {
	folder, name := path.Split(file)
	id, isMarker := strings.CutPrefix(name, marker)
	return Transaction{folder, id}, isMarker && digits.MatchString(id)
}

// Prefix starts the paths of the transaction's parts, and also those of other transactions in its folder.
func (t Transaction) Prefix() string { return t.folder + partPrefix }
