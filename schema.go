// Package orderly holds the schema of orderly.yaml. To embed the worker, use package ingest.
package orderly

import _ "embed" // for Schema

// Schema is the JSON Schema that editors check orderly.yaml by, and that the parser follows.
//
//go:embed orderly.schema.json
var Schema []byte
