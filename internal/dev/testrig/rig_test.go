package testrig

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInheritedAWSSettingsAreReplaced(t *testing.T) {
	t.Setenv("AWS_PROFILE", "production")
	endpoint := os.Getenv("AWS_ENDPOINT_URL")
	Must(t, replaceAWSSettings(awsSettings(endpoint)))
	host, _, _ := strings.Cut(strings.TrimPrefix(endpoint, "http://"), ":")
	wantLines(t, []string{os.Getenv("AWS_PROFILE"), os.Getenv("AWS_EC2_METADATA_DISABLED"), host}, "", "true", "127.0.0.1")
}
