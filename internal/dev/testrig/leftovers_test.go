package testrig

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestServersAndFilesGoWhenATestBinaryPanics(t *testing.T) {
	SkipIfShort(t)
	const actAsVictim = "TESTRIG_PANIC"
	if os.Getenv(actAsVictim) != "" {
		for _, address := range []string{AdminURL(t), use(t, sharedStore).endpoint} {
			parsed, err := url.Parse(address)
			Must(t, err)
			fmt.Println("listening on", parsed.Host)
		}
		panic("on purpose")
	}
	temp := t.TempDir()
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), actAsVictim+"=1", "TMPDIR="+temp)
	output, _ := victim.CombinedOutput()
	if !strings.Contains(string(output), "panic: on purpose") {
		t.Fatalf("the victim did not get far enough:\n%s", output)
	}

	deadline := time.Now().Add(2 * time.Minute)
	for left := leftovers(temp, string(output)); len(left) > 0; left = leftovers(temp, string(output)) {
		if time.Now().After(deadline) {
			t.Fatalf("left behind: %q", left)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func leftovers(temp, output string) (left []string) {
	files, _ := os.ReadDir(temp)
	for _, file := range files {
		left = append(left, file.Name())
	}
	for line := range strings.Lines(output) {
		if address, ok := strings.CutPrefix(strings.TrimSpace(line), "listening on "); ok {
			if listener, err := net.Listen("tcp", address); err != nil {
				left = append(left, address)
			} else {
				_ = listener.Close()
			}
		}
	}
	return left
}
