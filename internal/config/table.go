package config

import (
	"fmt"

	"github.com/jackc/pgx/v5"
)

// String spells the name as the `table_name` columns do: without "public".
func (n Name) String() string {
	if n.Schema == "public" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// Quoted spells the name for use in SQL.
func (n Name) Quoted() string {
	return pgx.Identifier{n.Schema, n.Table}.Sanitize()
}

// Argument returns the value of --table for a command that a message suggests.
// It is empty if the configuration has no other table, so that the flag is not needed.
func (t *Table) Argument() string {
	if t.HasSiblings {
		return t.Name.String()
	}
	return ""
}

// Allows reports whether a file of total rows may load with that many bad ones.
func (t Tolerance) Allows(bad, total int64) bool {
	return bad <= t.Count || float64(bad)*100 <= t.Percent*float64(total)
}

func (t Tolerance) String() string {
	if t.Percent > 0 {
		return fmt.Sprintf("%g%%", t.Percent)
	}
	return fmt.Sprint(t.Count)
}

// HasDay reports whether the table is partitioned. If not, all its rows count as being on calendar.Undated.
func (t *Table) HasDay() bool { return t.Day != "" }

// DayKind is the type of the day column, or empty if there is none.
func (t *Table) DayKind() Kind {
	if !t.HasDay() {
		return ""
	}
	return t.Columns[t.Index(t.Day)].Type.Kind
}

// HistoryView names the view of each row that the table has shown.
func (t *Table) HistoryView() Name {
	return Name{Schema: t.Name.Schema, Table: t.Name.Table + "_history"}
}

// HistoryFunction names the function that gives the table as it stood.
func (t *Table) HistoryFunction() Name {
	return Name{Schema: t.Name.Schema, Table: t.Name.Table + "_at"}
}
