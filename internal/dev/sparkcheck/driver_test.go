//go:build spark

package sparkcheck

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig"
)

// spark is a running driver.py. It answers one request at a time.
type spark struct {
	requests *json.Encoder
	replies  *json.Decoder
}

// overwriteMode is a value of Spark's partitionOverwriteMode.
type overwriteMode string

const (
	allPartitions     overwriteMode = "static"
	writtenPartitions overwriteMode = "dynamic"
)

type sparkColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type request struct {
	Action  string        `json:"action"`
	Path    string        `json:"path"`
	Mode    overwriteMode `json:"mode,omitempty"`
	Columns []sparkColumn `json:"columns,omitempty"`
	Rows    []row         `json:"rows,omitempty"`
}

type reply struct {
	Version string            `json:"version"`
	Columns []sparkColumn     `json:"columns"`
	Rows    []row             `json:"rows"`
	Sums    map[string]string `json:"sums"`
}

// startSpark returns a session that lasts as long as the test.
func startSpark(t *testing.T) *spark {
	t.Helper()
	python, err := exec.LookPath(cmp.Or(os.Getenv("ORDERLY_TEST_PYSPARK_PYTHON"), "python3"))
	testrig.Must(t, err)
	script, err := filepath.Abs("driver.py")
	testrig.Must(t, err)

	command := exec.Command(python, script)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "PYSPARK_PYTHON="+python, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	testrig.Must(t, err)
	output, err := command.StdoutPipe()
	testrig.Must(t, err)
	testrig.Must(t, command.Start())
	t.Cleanup(func() {
		testrig.Must(t, input.Close())
		testrig.Must(t, command.Wait())
	})

	s := &spark{json.NewEncoder(input), json.NewDecoder(output)}
	t.Log("Spark", s.await(t).Version)
	return s
}

func (s *spark) await(t *testing.T) (r reply) {
	t.Helper()
	if err := s.replies.Decode(&r); err != nil {
		t.Fatalf("Spark gave no reply: %v. It needs Java, and a Python with pyspark on PATH or in ORDERLY_TEST_PYSPARK_PYTHON.", err)
	}
	return r
}

func (s *spark) write(t *testing.T, path string, mode overwriteMode, rows []row) {
	t.Helper()
	testrig.Must(t, s.requests.Encode(request{Action: "write", Path: path, Mode: mode, Columns: sparkColumns(), Rows: rows}))
	s.await(t)
}

func (s *spark) read(t *testing.T, path string) reply {
	t.Helper()
	testrig.Must(t, s.requests.Encode(request{Action: "read", Path: path}))
	return s.await(t)
}
