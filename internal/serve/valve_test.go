package serve_test

import (
	"io"
	"net"
	"net/url"
	"sync"
)

// valve stands between replicas and their database.
type valve struct {
	flow  sync.RWMutex // held to freeze it
	mu    sync.Mutex
	shut  bool
	links []net.Conn
}

func (w *world) newValve() *valve {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(w.t, err)
	address, err := url.Parse(w.database)
	must(w.t, err)
	v, server := &valve{}, address.Host
	address.Host = listener.Addr().String()
	w.pooler = address.String()
	w.t.Cleanup(func() { must(w.t, listener.Close()) })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			v.join(client, server)
		}
	}()
	return v
}

func (v *valve) join(client net.Conn, address string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	server, err := net.Dial("tcp", address)
	if err != nil {
		_ = client.Close()
		return
	}
	for from, to := range map[net.Conn]net.Conn{client: server, server: client} {
		v.links = append(v.links, from)
		go func(shut bool) {
			defer to.Close()
			if !shut {
				_, _ = io.Copy(valved{to, v}, from) // it ends when either side hangs up
			}
		}(v.shut)
	}
}

func (v *valve) set(shut bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, link := range v.links {
		_ = link.Close() // it may be closed already
	}
	v.shut, v.links = shut, nil
}

type valved struct {
	to io.Writer
	*valve
}

func (v valved) Write(p []byte) (int, error) {
	v.flow.RLock()
	defer v.flow.RUnlock()
	return v.to.Write(p)
}
