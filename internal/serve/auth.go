package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/orderly/orderly/internal/config"
)

// requireToken lets a request through only if it has the token, or if no token is
// set. scheme is the kind of HTTP authentication that a refusal asks for.
func requireToken(token, scheme string, next http.HandlerFunc) http.HandlerFunc {
	if token == "" {
		return next
	}
	want := sha256.Sum256([]byte(token))
	isToken := func(text string) bool {
		got := sha256.Sum256([]byte(text)) // so that the time taken does not tell the length
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if !slices.ContainsFunc(tokenCandidates(r), isToken) {
			w.Header().Set("WWW-Authenticate", scheme+` realm="orderly"`)
			http.Error(w, "send serve.token as a bearer token, or as the password", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

// onlyAsLocalhost guards against DNS rebinding where no token is set. Any web page
// can have its own name resolve to a loopback address, and a browser would then
// let it read the answer.
func onlyAsLocalhost(token string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if token == "" && !config.IsLoopback(host) {
			http.Error(w, "without serve.token, this page answers only as localhost or a loopback address", http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

// tokenCandidates returns each text in a request that may be the token.
func tokenCandidates(r *http.Request) []string {
	header := r.Header.Get("Authorization")
	candidates := []string{header} // MinIO sends a token of two words as it is
	if scheme, rest, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		candidates = append(candidates, rest)
	}
	if _, password, ok := r.BasicAuth(); ok {
		candidates = append(candidates, password)
	}
	return candidates
}
