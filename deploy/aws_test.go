package deploy

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/orderly/orderly/internal/testrig"
)

type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect, Resource string
	Action           []string
}

// MinIO enforces the S3 half of the policy. It knows nothing of SQS.
func TestWorkerPolicyIsEnoughToLoadTheDemo(t *testing.T) {
	testrig.SkipIfShort(t)
	testrig.RequireMinIO(t)
	mc := testrig.RequireProgram(t, "mc")
	minio, err := testrig.StartMinIO(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, minio.Close()) })

	var p policy
	must(t, json.Unmarshal([]byte(read(t, "aws/worker-policy.json")), &p))
	p.Statement = slices.DeleteFunc(p.Statement, func(s statement) bool { return strings.HasPrefix(s.Resource, "arn:aws:sqs:") })
	document, err := json.Marshal(p)
	must(t, err)

	admin := []string{
		"MC_CONFIG_DIR=" + t.TempDir(),
		"MC_HOST_store=" + strings.Replace(minio.Endpoint, "//", "//"+testrig.AccessKey+":"+testrig.SecretKey+"@", 1),
	}
	run(t, admin, mc, "mb", "store/exports")
	run(t, admin, mc, "cp", "--recursive", "../testdata/demo/exports/", "store/exports/orders/")
	run(t, admin, mc, "admin", "user", "add", "store", "worker", "worker-secret")
	run(t, admin, mc, "admin", "policy", "create", "store", "worker", write(t, t.TempDir(), "policy.json", string(document)))
	run(t, admin, mc, "admin", "policy", "attach", "store", "worker", "--user", "worker")

	database := testrig.Database(t)
	worker := append(minio.Env(), "AWS_ACCESS_KEY_ID=worker", "AWS_SECRET_ACCESS_KEY=worker-secret", "DATABASE_URL="+database, "ORDERLY_TOKEN=token")
	run(t, worker, testrig.Binary(t), "sync", "-c", "kubernetes/orderly.yaml")
	files, err := os.ReadDir("../testdata/demo/exports")
	must(t, err)
	same(t, "files loaded", len(files), len(testrig.Query(t, database, "select path from orderly.manifest where status = 'loaded'")))

	// An event for a deleted file must be told from a refusal.
	gone := files[0].Name()
	run(t, admin, mc, "rm", "store/exports/orders/"+gone)
	run(t, worker, testrig.Binary(t), "sync", "-c", "kubernetes/orderly.yaml", gone)
	same(t, "files missing", []string{gone}, testrig.Query(t, database, "select path from orderly.manifest where status = 'missing'"))
}
