package objstore

import (
	"errors"
	"io/fs"

	"github.com/pkg/sftp"
)

// session is one connection to a server, which any number of requests share.
type session struct {
	client *sftp.Client
	conn   *watchedConn
}

// classify returns an error that is the server's answer as a lasting one. Any
// other means that the connection is broken, so it closes that and returns a transient error.
func (s *session) classify(err error) error {
	if err == nil || Transient(err) {
		return err
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, errCannotReplace) {
		return withoutPath(err)
	}
	if status, ok := errors.AsType[*sftp.StatusError](err); ok && !isConnectionLost(status) {
		return status
	}
	return s.conn.fail(err)
}

func isConnectionLost(status *sftp.StatusError) bool {
	return status.FxCode() == sftp.ErrSSHFxConnectionLost || status.FxCode() == sftp.ErrSSHFxNoConnection
}

// request has send make requests of the server, and returns its answer. The SFTP
// library takes no context, so if the operation is cancelled, send is left to end by itself.
func request[T any](op operation, send func(*sftp.Client) (T, error)) (T, error) {
	var none, answer T
	if err := op.ctx.Err(); err != nil {
		return none, err
	}
	ended := make(chan error, 1)
	go func() {
		answered := op.session.conn.expectAnswer()
		defer answered()
		var err error
		answer, err = send(op.session.client)
		ended <- err
	}()
	select {
	case <-op.ctx.Done():
		return none, op.ctx.Err()
	case err := <-ended:
		if op.ctx.Err() != nil {
			return none, op.ctx.Err()
		}
		return answer, op.session.classify(err)
	}
}

// do is request for a send that returns only an error.
func (op operation) do(send func(*sftp.Client) error) error {
	_, err := request(op, func(c *sftp.Client) (struct{}, error) { return struct{}{}, send(c) })
	return err
}
