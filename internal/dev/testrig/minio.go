package testrig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// MinIO is a throwaway server on a loopback port.
type MinIO struct {
	Endpoint string // http://127.0.0.1:port
	Client   *s3.Client

	address  string
	extraEnv []string
	scratch  *scratch
	process  *os.Process
	exited   <-chan struct{}
}

// StartMinIO starts the minio on PATH, with more NAME=value settings if given. The caller must close it.
func StartMinIO(ctx context.Context, extraEnv ...string) (*MinIO, error) {
	port, err := serverPorts.free()
	if err != nil {
		return nil, err
	}
	m := &MinIO{address: loopback(port), Endpoint: "http://" + loopback(port), extraEnv: extraEnv}
	m.Client = newClient(m.Endpoint)
	if m.scratch, err = newScratchIn(serverDir(), "minio"); err != nil {
		return nil, err
	}
	if err := m.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start MinIO: %w", err), m.Close())
	}
	return m, nil
}

// Env returns the NAME=value settings that point an AWS SDK at this server.
func (m *MinIO) Env() []string { return awsSettings(m.Endpoint) }

// Restart kills the server, and returns when it is back at the same address with the same objects.
func (m *MinIO) Restart(ctx context.Context) error {
	m.kill()
	return m.start(ctx)
}

// Close stops the server and removes its data.
func (m *MinIO) Close() error {
	m.kill()
	return m.scratch.close()
}

func (m *MinIO) start(ctx context.Context) error {
	log, err := os.Create(filepath.Join(m.scratch.dir, "minio.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("minio", "server", filepath.Join(m.scratch.dir, "data"), "--address", m.address, "--quiet")
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append([]string{
		"HOME=" + m.scratch.dir,
		"PATH=" + os.Getenv("PATH"),
		"AWS_EC2_METADATA_DISABLED=true",
		"MINIO_ROOT_USER=" + AccessKey,
		"MINIO_ROOT_PASSWORD=" + SecretKey,
		"MINIO_UPDATE=off",
		"MINIO_BROWSER=off",
		"MINIO_CALLHOME_ENABLE=off",
	}, m.extraEnv...)
	if err := m.scratch.guard.Start(cmd); err != nil {
		return err
	}
	m.process = cmd.Process
	m.exited = whenEnded(cmd)
	if err := m.awaitReady(ctx); err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func (m *MinIO) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for !m.ready(ctx) {
		select {
		case <-m.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil
}

// ready asks MinIO's cluster health check, as its other checks pass before buckets can be used.
func (m *MinIO) ready(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.Endpoint+"/minio/health/cluster", http.NoBody)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (m *MinIO) kill() {
	if m.process != nil {
		_ = m.process.Kill() // fails only if it has exited already
		<-m.exited
	}
}
