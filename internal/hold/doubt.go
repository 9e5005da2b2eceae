// Package hold names the reasons for which content is held, and records what is
// held and what users have accepted. Any step may raise a Doubt; package ingest
// decides which of them hold content back.
package hold

// Kind is the reason for a hold, as settings and JSON spell it.
type Kind string

// The reasons.
const (
	Shrinks    Kind = "shrinks"
	Cut        Kind = "cut"
	Window     Kind = "window"
	Overlap    Kind = "overlap"
	Order      Kind = "order"
	Ties       Kind = "ties"
	Columns    Kind = "columns"
	Rewritten  Kind = "rewritten"
	Disjoint   Kind = "disjoint"
	LeftOut    Kind = "left_out"
	Currencies Kind = "currencies"
)

// Rejected is not a reason to hold content. But a rejected file that leaves the source has
// never loaded, just like a held one, so it is recorded in the same way under this kind.
const Rejected Kind = "rejected"

// Undone is the reason for content that `orderly undo` has taken out. No setting accepts it.
const Undone Kind = "undone"

// Kinds has all the reasons but Rejected and Undone. Content that is in doubt for several is held for
// the first, so a cause comes before its effects: a file that is cut also shrinks.
var Kinds = []Kind{LeftOut, Currencies, Rewritten, Columns, Disjoint, Cut, Window, Shrinks, Ties, Order, Overlap}

// Destroys reports whether the reason is about rows that the table has from earlier runs.
func (k Kind) Destroys() bool { return k == Shrinks || k == Cut || k == Window }

// Doubt is evidence that content can mean two things, or would destroy much. Its
// texts are stored and may be sent anywhere, so they quote no value of a row.
type Doubt struct {
	Kind Kind
	// Evidence is a clause about the content, without its name: "line 9, after the footer, reads as a row".
	Evidence string
	// Answer is the lasting answer, if there is one, as a clause with a setting that can be pasted:
	// "if that line is no order, set `skip_matching` under `read`".
	Answer string
}
