package faults

import "strings"

// statement is held on its way to the server. A test ends that with pass or cut.
type statement struct {
	*link
	message []byte
	sql     string
	inBatch bool // its transaction has copied rows
	inJob   bool // that is one which fills a month in private, beside the batch's own
	verdict chan bool
}

func (s *statement) pass() { s.verdict <- true }

// cut ends the connection on both sides.
func (s *statement) cut() {
	s.hangUp()
	s.verdict <- false
}

// hangUp ends the connection for the worker, while the server knows nothing.
func (s *statement) hangUp() { _ = s.client.Close() }

// deliver has the server carry out a COMMIT, and keeps the answer from the worker.
func (s *statement) deliver() {
	s.muted.Store(true)
	if _, err := s.server.Write(s.message); err == nil {
		<-s.answered
	}
}

// point picks the statements to stop at. Calls never overlap.
type point func(*statement) bool

func anyStatement(*statement) bool { return true }

func anyCommit(s *statement) bool { return s.sql == "commit" }

func batchCommit(s *statement) bool { return s.inBatch && !s.inJob && anyCommit(s) }

func saying(text string) point {
	return func(s *statement) bool { return strings.Contains(s.sql, text) }
}

// nth counts from 1.
func nth(n int, p point) point {
	return func(s *statement) bool {
		if !p(s) {
			return false
		}
		n--
		return n == 0
	}
}

func first(p point) point { return nth(1, p) }

// andTheNext picks the first statement that p does, and the one after it.
func andTheNext(p point) point {
	picked := 0
	return func(s *statement) bool {
		if picked == 1 || picked == 0 && p(s) {
			picked++
			return true
		}
		return false
	}
}

// andOnReconnecting picks the first statement that p does, and then the first on a connection that is new. To
// stop at one on an old connection would not stop the process, if the server has ended that.
func andOnReconnecting(p point) point {
	picked, old := 0, map[*link]bool{}
	return func(s *statement) bool {
		if picked == 0 {
			old[s.link] = true
		}
		isPicked := picked == 0 && p(s) || picked == 1 && !old[s.link]
		if isPicked {
			picked++
		}
		return isPicked
	}
}

// commitAfter picks the commit of the first transaction that reaches p.
func commitAfter(p point) point {
	var reached *link
	return first(func(s *statement) bool {
		if reached == nil && p(s) {
			reached = s.link
		}
		return s.link == reached && anyCommit(s)
	})
}
