package hold

import "time"

// Content is one version of a file or a delivery.
type Content struct {
	Name   string `json:"name"`
	Digest string `json:"digest"` // a file's ETag, or the digest of a delivery's parts
}

// Hold is content that is not to load.
type Hold struct {
	Content
	Kind       Kind   `json:"kind"`
	Reason     string `json:"reason"`     // a sentence with the evidence and each way to answer
	Part       string `json:"part"`       // a path by which to look at it again
	Headers    string `json:"headers"`    // once it is accepted, later files with these headers are not held for Columns
	Generation int64  `json:"generation"` // the table's generation when the content was judged

	// These are set when it is read back.
	Since time.Time `json:"-"`
	Stale bool      `json:"-"` // the settings or the stored files have changed since
	Gone  bool      `json:"-"` // it left the source without having loaded
}

// Accepted is what users have let in.
type Accepted struct {
	Contents map[Content]bool
	Headers  map[string]bool
}

// RetirementName stands in for a file's name when what is held is the retirement of months under `retain`.
const RetirementName = "retain"
